"""The chain from the GPU to Paddle: what is there, what the wizard supplies, and where it breaks."""

from typing import Literal

from msgspec import Struct

from paddle_wizard.model.accelerators import accelerators_of
from paddle_wizard.model.machine import Machine
from paddle_wizard.model.plan import Check, CheckId, Plan
from paddle_wizard.model.text import Message, _, joined
from paddle_wizard.planning.missing_gpu import missing_gpu

LinkState = Literal["present", "supplied", "unneeded", "unknown", "warning", "broken"]

LINKS = {
    "gpu": (_("GPU"), _("The graphics card, for speed")),
    "driver": (_("Driver"), _("NVIDIA's program that runs the card")),
    "cuda": (_("CUDA"), _("NVIDIA's libraries for computing on it")),
    "cudnn": (_("cuDNN"), _("NVIDIA's library for neural networks")),
    "python": (_("Python"), _("The programming language")),
    "paddle": (_("Paddle"), _("The deep-learning framework itself")),
}
_LINK_OF_CHECK = {
    CheckId.GPU: "gpu",
    CheckId.GPU_MEMORY: "gpu",
    CheckId.GPU_VISIBLE: "gpu",
    CheckId.OTHER_GPU: "gpu",
    CheckId.ARCHITECTURE: "gpu",
    CheckId.DRIVER: "driver",
    CheckId.KERNEL: "driver",
    CheckId.CUDA_TOOLKIT: "cuda",
    CheckId.CUDNN: "cudnn",
    CheckId.PYTHON: "python",
}


class ChainLink(Struct, frozen=True):
    id: str
    state: LinkState
    text: Message
    fixes: tuple[Message, ...] = ()


def chain(machine: Machine, plan: Plan) -> list[ChainLink]:
    plain = [_gpu(machine, plan), _driver(machine, plan), *_libraries(plan), _python(plan), _paddle(plan)]
    links = [
        _with_trouble(link, [c for c in plan.checks if c.level != "ok" and _link_of(c) == link.id]) for link in plain
    ]
    # Without a GPU, its own row says all there is to say of the parts that serve one.
    quiet = ("driver", "cuda", "cudnn") if not machine.gpus else ()
    return [link for link in links if not (link.id in quiet and link.state in ("unneeded", "unknown"))]


def _link_of(check: Check) -> str:
    # A fall back to the CPU is reported as one check, whichever link caused it.
    if check.id == CheckId.GPU and (check.cause or "").startswith("driver-"):
        return "driver"
    return _LINK_OF_CHECK.get(check.id, "paddle")


def _with_trouble(link: ChainLink, checks: list[Check]) -> ChainLink:
    if not checks:
        return link
    if any(check.level == "blocker" for check in checks):
        # The page shows a blocker's fixes with the error itself.
        return ChainLink(link.id, "broken", checks[0].message)
    messages = [link.text] if link.id == "paddle" else []
    text = joined([*messages, *(check.message for check in checks)])
    return ChainLink(link.id, "warning", text, tuple(fix for check in checks for fix in check.fixes))


def _gpu(machine: Machine, plan: Plan) -> ChainLink:
    if not machine.gpus:
        if accelerators_of(machine) and (missing := missing_gpu(machine)):
            return ChainLink("gpu", "unneeded", missing.message)
        return ChainLink(
            "gpu", "unneeded", _("No NVIDIA GPU was found. Paddle also runs on the processor (CPU), more slowly.")
        )
    card = plan.selection and plan.selection.card
    gpus = [machine.gpus[card.index]] if card else machine.gpus
    names = [f"{g.name or 'NVIDIA'} ({g.memory_bytes / 2**30:.0f} GB)" if g.memory_bytes else g.name for g in gpus]
    return ChainLink("gpu", "present", _("Found: {cards}.", cards=", ".join(name or "NVIDIA" for name in names)))


def _driver(machine: Machine, plan: Plan) -> ChainLink:
    driver = machine.driver
    if driver is None or driver.problem or not (driver.version or driver.cuda):
        return ChainLink("driver", "unneeded", _("Not needed on the CPU."))
    text = _("Version {version}.", version=driver.version) if driver.version else _("It is installed.")
    if driver.cuda:
        text = _(
            '{version}. Its "CUDA Version {cuda}" is the newest CUDA that it can run, not an installed toolkit.',
            version=driver.version or "NVIDIA",
            cuda=driver.cuda,
        )
    return ChainLink(
        "driver", "present", joined([text, *(check.message for check in plan.checks if check.id == CheckId.KERNEL)])
    )


def _libraries(plan: Plan) -> list[ChainLink]:
    if plan.selection is None:
        return [ChainLink(name, "unknown", _("This depends on the Paddle build.")) for name in ("cuda", "cudnn")]
    build = plan.selection.build
    if not build.is_gpu:
        return [ChainLink(name, "unneeded", _("Not needed on the CPU.")) for name in ("cuda", "cudnn")]
    cuda = _("The wizard supplies CUDA {cuda}. You need no toolkit.", cuda=build.cuda)
    if build.cuda.startswith("10."):
        cuda = _("The wizard copies the libraries from your CUDA {cuda} toolkit.", cuda=build.cuda)
    cudnn = _("The wizard supplies the version that matches.")
    return [ChainLink("cuda", "supplied", cuda), ChainLink("cudnn", "supplied", cudnn)]


def _python(plan: Plan) -> ChainLink:
    check = next((check for check in plan.checks if check.id == CheckId.PYTHON), None)
    if plan.selection is None or check is None:
        return ChainLink("python", "unknown", _("This depends on the Paddle build."))
    if python := plan.selection.python.interpreter:
        return ChainLink("python", "present", _("Python {version} is on this computer.", version=python.version))
    return ChainLink("python", "supplied", check.message)


def _paddle(plan: Plan) -> ChainLink:
    if plan.selection is None:
        return ChainLink("paddle", "unknown", _("No build can be chosen until the problem is solved."))
    return ChainLink("paddle", "supplied", _("The wizard installs {build}.", build=plan.selection.build.label))
