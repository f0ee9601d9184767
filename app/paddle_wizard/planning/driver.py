"""Whether the NVIDIA driver can run a build, and what to do if not."""

from collections.abc import Iterator

from paddle_wizard.model.advice import Fix, install_with
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.plan import Build, Card, Check, CheckId
from paddle_wizard.model.text import Message, _
from paddle_wizard.model.versions import numbers
from paddle_wizard.planning.planning_context import PlanningContext

SHUT_OUT = _("This container was started without access to the GPU. The host's driver is not the cause.")
LET_IN = Fix(
    _("Start the container with this option. The host needs NVIDIA's Container Toolkit."), command="--gpus all"
)


def requirement(build: Build, card: Card | None, context: PlanningContext) -> tuple[str, str | None]:
    """The lowest CUDA level and driver version that run this build on this card."""
    nvidia = context.catalog.nvidia
    major = str(numbers(build.cuda)[0])
    level = build.cuda if int(major) < 11 else f"{major}.0"
    floor = nvidia.driver_floors.get(build.cuda) or nvidia.driver_floors.get(major)
    architecture = (card and card.architecture) or 0
    for rule in nvidia.card_floors:
        if architecture >= rule.from_architecture and numbers(rule.cuda) > numbers(level):
            level, floor = rule.cuda, rule.driver
    if floor is None:
        return level, None
    # Inside WSL the driver is Windows', and so is its numbering.
    system = context.machine.os
    return level, floor.windows if system.name == "windows" or system.is_wsl else floor.linux


def obstacles(build: Build, card: Card | None, context: PlanningContext) -> Iterator[Check]:
    driver = context.machine.driver
    level, floor = requirement(build, card, context)
    needed = floor or f"CUDA {level}"
    if driver and driver.problem == "mismatch":
        yield Check(
            CheckId.DRIVER,
            "blocker",
            _("The running NVIDIA driver and its libraries have different versions, as happens after an update."),
            Cause.DRIVER_MISMATCH,
            (_("Restart the computer. If that does not help, reinstall the NVIDIA driver."),),
        )
    elif driver and driver.problem == "not-responding":
        yield Check(
            CheckId.DRIVER,
            "blocker",
            _("The NVIDIA driver does not answer."),
            Cause.DRIVER_NOT_RESPONDING,
            (_("Restart the computer. If that does not help, reinstall the NVIDIA driver."), *_stay_awake(context)),
        )
    elif _is_shut_out(context):
        yield Check(CheckId.DRIVER, "blocker", SHUT_OUT, Cause.DRIVER_LIBRARY_MISSING, (LET_IN,))
    elif driver and driver.problem and driver.version and floor and numbers(driver.version) >= numbers(floor):
        message = _(
            "NVIDIA driver {version} is installed and new enough, but cannot be reached.", version=driver.version
        )
        restart = _("Restart the computer. If that does not help, reinstall the NVIDIA driver.")
        # A profile from before this was looked for may be a container's.
        may_be_container = context.machine.os.name == "linux" and context.machine.os.container is None
        fixes = (Fix(_("In Docker, start the container with this option:"), command=LET_IN.command), restart)
        yield Check(
            CheckId.DRIVER, "blocker", message, Cause.DRIVER_LIBRARY_MISSING, fixes if may_be_container else (restart,)
        )
    elif driver is None or driver.problem or not (driver.version or driver.cuda):
        if card or (driver and driver.problem):
            message = _("No working NVIDIA driver was found.")
            yield Check(CheckId.DRIVER, "blocker", message, Cause.DRIVER_LIBRARY_MISSING, (_get(needed, context),))
    elif (driver.version and floor and numbers(driver.version) < numbers(floor)) or (
        driver.cuda and numbers(driver.cuda) < numbers(level)
    ):
        message = _(
            "{build} needs NVIDIA driver {needed} or newer, and this one is {found}.",
            build=_("{build} on the {card}", build=build.label, card=card.name) if card else build.label,
            needed=needed,
            found=" / ".join(filter(None, (driver.version, driver.cuda and f"CUDA {driver.cuda}"))),
        )
        yield Check(CheckId.DRIVER, "blocker", message, Cause.DRIVER_TOO_OLD, (_get(needed, context),))


def how_to_reveal_a_card(context: PlanningContext) -> Message:
    """Advice for when no card was found, or none could be identified."""
    machine, url = context.machine, context.catalog.nvidia.driver_page
    if machine.driver and machine.driver.problem in ("mismatch", "not-responding"):
        return _("Restart the computer. If that does not help, reinstall the NVIDIA driver.")
    if machine.gpus and machine.driver and not machine.driver.problem:
        return Fix(_("To try a GPU build all the same, choose the GPU as the device."), install_with(device="gpu"))
    if machine.os.container and (machine.gpus != () or machine.driver):
        return LET_IN
    if machine.os.is_wsl:
        return _(
            "If this computer has an NVIDIA GPU, install its driver from {url} in Windows, never inside WSL.", url=url
        )
    return _(
        "If this computer has an NVIDIA GPU, install its driver from {url}, restart, and run the wizard again.", url=url
    )


def _is_shut_out(context: PlanningContext) -> bool:
    """A container sees the host's kernel module, but gets the driver's libraries only on request."""
    driver = context.machine.driver
    return bool(context.machine.os.container and driver and driver.version and driver.problem == "not-loaded")


def _stay_awake(context: PlanningContext) -> tuple[Message, ...]:
    if context.machine.os.name != "linux" or context.machine.os.is_wsl:
        return ()
    text = _("On a server, the driver may only be slow to wake its cards. This keeps them awake:")
    return (Fix(text, command="sudo nvidia-smi -pm 1"),)


def _get(needed: str, context: PlanningContext) -> Message:
    url = context.catalog.nvidia.driver_page
    if context.machine.os.is_wsl:
        return _(
            "In Windows, install NVIDIA driver {needed} or newer from {url}. Never install a driver inside WSL.",
            needed=needed,
            url=url,
        )
    return _(
        "Install the newest driver for your card, at least {needed}, from {url}. Then run the wizard again.",
        needed=needed,
        url=url,
    )
