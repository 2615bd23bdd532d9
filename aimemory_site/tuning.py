"""Settings of the whole process that save start-up time and memory. Made before heavy imports."""

import gc
import os
import sys
from contextlib import suppress

# Options of glibc's `mallopt`: M_ARENA_MAX, M_MMAP_THRESHOLD and M_TRIM_THRESHOLD.
_ALLOCATOR = {-8: 2, -3: 2 << 20, -1: 8 << 20}


def tune_process() -> None:
    # BLAS threads spin while they wait: on a busy machine they make a search many times slower.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Arrow's own allocator keeps megabytes for each thread that has used it.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # Start-up makes long-lived objects by the million; the default would scan them over and over.
    gc.set_threshold(100_000, 20, 20)


def tune_stdio_server() -> None:
    import pydantic

    # The SDK and LanceDB define hundreds of models and we use a few: build each at its first use.
    pydantic.BaseModel.model_config["defer_build"] = True
    if sys.platform == "linux":
        import ctypes

        # glibc would keep what each thread has freed, which adds over 100 MB to a busy server.
        with suppress(AttributeError):  # Another C library.
            for option, value in _ALLOCATOR.items():
                ctypes.CDLL(None).mallopt(option, value)
