"""Where pip has put things."""

import sys
from pathlib import Path

COMMAND = Path(__file__).parent / "bin" / "flopstat"
LIBRARY = Path(__file__).parent / "lib" / "libflopstat_inject.so"


def cupti_folders() -> list[str]:
    """NVIDIA's wheels use nvidia/cuda_cupti/lib for CUDA 12, and nvidia/cu13/lib for 13."""
    found = (path for entry in sys.path for path in Path(entry).glob("nvidia/*/lib/libcupti.so.*"))
    return list(dict.fromkeys(str(library.parent.absolute()) for library in found))
