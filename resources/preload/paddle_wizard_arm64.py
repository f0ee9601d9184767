"""Added by Paddle Wizard. Prevents two crashes of Paddle 3's inference on Linux for ARM64."""

import os
import sys

# Of std::filesystem::path, whose layout changed after the GCC 8 that built Paddle.
SPLIT_PATH = "_ZNSt10filesystem7__cxx114path14_M_split_cmptsEv"


class AroundLibpaddle:
    @staticmethod
    def find_spec(name, path=None, target=None):
        if name != "paddle.base.libpaddle":
            return None
        from importlib.machinery import PathFinder

        spec = PathFinder.find_spec(name, path)
        library = spec and load(spec.origin)
        if library and hasattr(library, "blas_num_threads"):
            execute = spec.loader.exec_module
            spec.loader.exec_module = lambda module: (execute(module), limit_threads(module, library))
        return spec


def load(file):
    """Where another library has made libstdc++ global, Paddle must still call its own std::filesystem."""
    import ctypes

    clashes = hasattr(ctypes.CDLL(None), SPLIT_PATH)
    # Deep binding would pass by a replaced allocator, and memory would be freed by the wrong one.
    deep = clashes and "malloc" not in os.environ.get("LD_PRELOAD", "")
    try:
        return ctypes.CDLL(file, os.RTLD_DEEPBIND if deep else os.RTLD_LOCAL)
    except OSError:
        return None  # The import will report it in Paddle's own words.


def limit_threads(libpaddle, library):
    """Paddle's OpenBLAS gives buffers only to the threads that it starts with, and PaddleOCR asks for ten."""
    import ctypes
    import functools

    started = ctypes.c_int.in_dll(library, "blas_num_threads").value
    in_use = ctypes.c_int.in_dll(library, "blas_cpu_number")
    create, run = libpaddle.create_predictor, libpaddle.PaddleInferPredictor.run

    # After a fork, OpenBLAS restarts with buffers for the threads last in use, which Paddle leaves at one.
    # Both calls below begin by setting the number that they need.
    @functools.wraps(create)
    def create_predictor(config):
        config.set_cpu_math_library_num_threads(min(config.cpu_math_library_num_threads(), started))
        in_use.value = started
        return create(config)

    @functools.wraps(run)
    def run_predictor(*arguments, **options):
        in_use.value = started
        return run(*arguments, **options)

    libpaddle.create_predictor, libpaddle.PaddleInferPredictor.run = create_predictor, run_predictor


sys.meta_path.insert(0, AroundLibpaddle)
