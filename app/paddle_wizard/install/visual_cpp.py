"""Gives Paddle the parts of the Visual C++ runtime that a PC lacks. Microsoft's installer needs an administrator."""

from paddle_wizard.detect.cuda_libraries import detect_vc_runtime
from paddle_wizard.environments.inspection import inspect_environment
from paddle_wizard.environments.package_changes import PADDLES
from paddle_wizard.environments.package_files import place
from paddle_wizard.environments.transaction import Transaction
from paddle_wizard.model.cuda import Placed
from paddle_wizard.model.progress import Monitor
from paddle_wizard.pythons.python_query import ask_python
from paddle_wizard.system.carried import visual_cpp_file


def mend_visual_cpp(change: Transaction, monitor: Monitor) -> list[Placed]:
    """Copy what is missing into paddle/libs, which every Paddle searches. Does nothing on other systems."""
    runtime = detect_vc_runtime()
    if runtime is None or not runtime.missing:
        return []
    environment = inspect_environment(change.environment, monitor)
    paddle = next((p for p in environment.packages if p.name in PADDLES and not p.inherited), None)
    python = ask_python(environment.python, monitor)
    if paddle is None or python is None:
        return []
    libs = paddle.metadata.parent / "paddle/libs"
    # Windows looks beside python.exe first, and many Pythons bring the runtime with them.
    searched = (python.base_executable.parent, libs)
    lacking = [name for name in runtime.missing if not any((folder / name).is_file() for folder in searched)]
    files = [Placed(source, libs / name) for name in lacking if (source := visual_cpp_file(name))]
    # Unwatched: it is instant, and its progress would speak of NVIDIA's libraries.
    place(change, files, [], paddle.metadata, Monitor())
    return files
