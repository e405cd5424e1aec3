"""The functions of tests/fake_cuda/kernels.hpp, for the tests' programs. FAKES is the fakes' folder."""

import ctypes
import functools
import os

kernels = ctypes.CDLL(os.environ["FAKES"] + "/libtorch_kernels.so")
kernels.launch_kernel.argtypes = [ctypes.c_char_p, ctypes.c_double, ctypes.c_double]
kernels.end_capture.restype = ctypes.c_void_p
kernels.launch_graph.argtypes = [ctypes.c_void_p]

# None has a Python frame of its own.
launch = functools.partial(kernels.launch_kernel, b"plain")
product, read_back = kernels.launch_product, kernels.read_back
begin_capture, end_capture, replay = kernels.begin_capture, kernels.end_capture, kernels.launch_graph
