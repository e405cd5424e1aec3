# The tests of the decoder and the patcher.
