"""A few lines about a run on a GPU, which a user can paste into an issue. Nothing is sent.

They are put together from named facts alone, so that no path, account or error text can get in. They stay in English,
as the catalog is.
"""

from paddle_wizard import __version__
from paddle_wizard.detect.gpus import GpuFindings
from paddle_wizard.detect.host import detect_os, this_platform
from paddle_wizard.environments.gpu_paddle import gpu_paddle
from paddle_wizard.model.machine import Gpu
from paddle_wizard.model.outcome import SelfTest
from paddle_wizard.model.packages import Environment
from paddle_wizard.model.progress import Monitor
from paddle_wizard.packages.wheel_facts import facts_of_files


def gpu_record(
    environment: Environment, selftest: SelfTest, found: GpuFindings, card: Gpu | None, monitor: Monitor
) -> str | None:
    paddle = gpu_paddle(environment)
    if paddle is None:
        return None
    metadata, system, driver = paddle.package.metadata, detect_os(), found.driver
    facts = facts_of_files(metadata.parent, metadata / "METADATA", monitor)
    # The name of a Linux kernel may hold its builder's.
    release = f"glibc {system.glibc}" if system.name == "linux" else system.version
    stages = [stage for stage in selftest.stages if stage.gpu == 0]
    cudnn = next((library.version for library in selftest.libraries if library.name == "cudnn"), None)
    wheel = f"{facts.package} {facts.version.partition('+')[0]}"
    lines = {
        "card": (selftest.device, card and card.compute_capability),
        "driver": (driver and driver.version, driver and driver.cuda and f"CUDA {driver.cuda}"),
        "system": (this_platform(), release, system.is_wsl and "WSL", system.container and "container"),
        "build": (
            wheel,
            f"CUDA {facts.cuda}",
            cudnn and f"cuDNN {cudnn}",
        ),
        "architectures": facts.architectures or (),
        "verdict": (selftest.verdict, f"Paddle Wizard {__version__}"),
        **{
            status: ids
            for status in ("passed", "failed", "skipped")
            if (ids := [stage.id for stage in stages if stage.status == status])
        },
    }
    return "\n".join(
        f"{name}: {', '.join(map(str, filter(None, parts))) or 'unknown'}" for name, parts in lines.items()
    )
