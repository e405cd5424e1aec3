"""usage: nvtx_program.py FAKES. Launches on the fake driver, inside ranges of Python's nvtx."""

import ctypes
import sys
from pathlib import Path

import nvtx

fakes = Path(sys.argv[1])
cuda = ctypes.CDLL(str(fakes / "libcuda.so.1"))
ctypes.CDLL(str(next(fakes.glob("libcupti.so.*"))))
cuda.fake_open_library.restype = cuda.fake_load_function.restype = ctypes.c_void_p
cuda.cuInit(0)
cuda.cuDevicePrimaryCtxRetain(ctypes.byref(ctypes.c_void_p()), 0)
library = cuda.fake_open_library(bytes(fakes.parent / "code_samples.90a.cubin"))
kernel = ctypes.c_void_p(cuda.fake_load_function(ctypes.c_void_p(library), b"plain"))
# A fake::Work starts with the address of its data.
data = ctypes.create_string_buffer(64)
work = (ctypes.c_uint64 * 32)(ctypes.addressof(data))


def launch() -> None:
    arguments = (ctypes.c_void_p * 1)(ctypes.addressof(work))
    assert cuda.cuLaunchKernel(kernel, 1, 1, 1, 32, 1, 1, 0, None, arguments, None) == 0


with nvtx.annotate("outer"):
    launch()
    with nvtx.annotate("inner", domain="mine"):
        launch()
        launch()
