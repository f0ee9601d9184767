"""What a log says about the computer and the build that wrote it."""

from paddle_wizard.explain.log_text import LogText
from paddle_wizard.explain.patterns import pattern
from paddle_wizard.model.machine import PROFILE_FORMAT, Cpu, Driver, Gpu, Machine, OperatingSystem, OsName

# A log that names a GPU came through a working driver, which is taken to be new enough.
_ANY_CUDA = "99.0"
_FACTS = (
    r"Capability: (?P<capability>\d{1,2}\.\d),",
    r"your current GPU is (?P<architecture>1[0-2]\d|[3-9]\d)",
    r"compute capability in your current machine is (?P<architecture>\d{2,3}),",
    r"Driver API Version: (?P<driver_cuda>\d{1,2}\.\d), Runtime API Version: (?P<build_cuda>\d{1,2}\.\d)",
    r"cuDNN Version: (?P<cudnn>\d\.\d{1,2})\.",
    r"package was compiled for (?P<architectures>\d{2,40}),",
    r"Paddle installation with arch: (?P<architectures>\d{2,40}),",
    r"ConnectionPool\(host='(?P<host>[\w.-]{1,80})'",
)
_SYSTEMS: dict[OsName, tuple[str, ...]] = {
    "windows": (
        r"/Lib/site-packages",
        r"\[WinError \d",
        r"\.dll['),;.]",
        r"\.pyd",
        ":/Users",
        ":/Program",
        "win_amd64",
        "Invalid enum backend type",
    ),
    "macos": (r"\.dylib", r"macosx_\d", "/opt/homebrew/", "/private/var/"),
    "linux": (r"/lib/python\d", r"\.so[.:)]", "linux_x86_64", r"/paddle/paddle/(phi|fluid)/"),
}


def facts_in(log: LogText) -> dict[str, str]:
    """The values that any rule's sentences may use."""
    hits = [hit for written in reversed(_FACTS) if (hit := pattern(written).search(log))]
    facts = {name: value for hit in hits for name, value in hit.values.items()}
    if code := facts.pop("architecture", "").replace(" ", ""):
        facts["capability"] = f"{code[:-1]}.{code[-1]}"
    return facts


def system_in(log: LogText) -> OsName | None:
    return next((name for name, signs in _SYSTEMS.items() if any(pattern(sign).search(log) for sign in signs)), None)


def machine_in(facts: dict[str, str], system: OsName) -> Machine:
    """A computer with the GPU and the driver that the log names."""
    capability, cuda = (facts.get(name, "").replace(" ", "") or None for name in ("capability", "driver_cuda"))
    return Machine(
        PROFILE_FORMAT,
        OperatingSystem(system),
        Cpu("x86_64"),
        Driver(cuda=cuda or _ANY_CUDA),
        (Gpu(compute_capability=capability),),
    )
