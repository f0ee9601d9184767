"""The GPU build of Paddle that an environment holds, and where it looks for cuDNN."""

import sys
from pathlib import Path
from typing import NamedTuple

from paddle_wizard.model.packages import Environment, InstalledPackage, WheelFacts
from paddle_wizard.model.plan import GPU_PACKAGE
from paddle_wizard.model.versions import numbers
from paddle_wizard.packages.wheel_facts import facts_of_files

_WINDOWS = sys.platform == "win32"


class GpuPaddle(NamedTuple):
    environment: Environment
    package: InstalledPackage
    facts: WheelFacts
    cuda: str
    trust_own_cudnn: bool = True  # False once the copy in Paddle's folder has failed to load

    @property
    def is_paddle2(self) -> bool:
        return numbers(self.facts.version)[:1] == (2,)

    @property
    def cudnn_major(self) -> int:
        return numbers(self.facts.cudnn or "8")[0]

    @property
    def cudnn_folder(self) -> Path:
        return cudnn_folder(self.package.metadata.parent, is_paddle2=self.is_paddle2)

    @property
    def cudnn_owner(self) -> InstalledPackage:
        brought = (p for p in self.environment.packages if p.name.startswith("nvidia-cudnn-cu") and not p.inherited)
        return self.package if self.is_paddle2 else next(brought, self.package)


def cudnn_folder(site_packages: Path, *, is_paddle2: bool) -> Path:
    return site_packages / ("paddle/libs" if is_paddle2 else "nvidia/cudnn/bin" if _WINDOWS else "nvidia/cudnn/lib")


def gpu_paddle(environment: Environment) -> GpuPaddle | None:
    for package in environment.packages:
        if package.name == GPU_PACKAGE and not package.inherited:
            facts = facts_of_files(package.metadata.parent, package.metadata / "METADATA")
            if facts.cuda:
                return GpuPaddle(environment, package, facts, facts.cuda)
    return None
