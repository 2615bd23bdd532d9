"""Settings of the whole process that save start-up time and memory. Made before heavy imports."""

import gc
import os
import sys


def tune_process() -> None:
    # BLAS threads spin while they wait: on a busy machine they make a search many times slower.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Arrow's own allocator keeps megabytes for each thread that has used it.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # Start-up makes long-lived objects by the million; the default would scan them over and over.
    # A server lowers this again once it has loaded.
    gc.set_threshold(2_000_000, 20, 20)
    # Threads that mostly run native code would wait 5 ms for the interpreter after each step.
    sys.setswitchinterval(0.0005)


def tune_stdio_server() -> None:
    import pydantic

    # The SDK and LanceDB define hundreds of models and we use a few: build each at its first use.
    pydantic.BaseModel.model_config["defer_build"] = True
