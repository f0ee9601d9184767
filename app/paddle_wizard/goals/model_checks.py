"""What can be told about a goal's models, font and release without running anything."""

from collections.abc import Iterator
from pathlib import Path

from paddle_wizard.goals.default_models import Needs, installed_releases, needs_of
from paddle_wizard.goals.drawing_files import lacking_fonts
from paddle_wizard.goals.model_folder import state_of
from paddle_wizard.goals.model_supply import OTHER_SOURCE
from paddle_wizard.goals.toolkit_cache import paddle_can_open, present_cache
from paddle_wizard.model.advice import REPAIR, Fix, Task, install_with
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.errors import Diagnosis
from paddle_wizard.model.outcome import SelfTest
from paddle_wizard.model.packages import Environment
from paddle_wizard.model.text import Message, _, joined

ABOUT_MODELS = {Cause.DAMAGED_MODEL, Cause.FONT_MISSING, Cause.MODEL_MISSING, Cause.NON_ASCII_PATH, Cause.WRONG_TEXT}
_NEWEST = Fix(_("Install the newest PaddleOCR."), install_with(extras=("paddleocr>=3.4",)))


def check_models(needs: Needs, cache: Path) -> Iterator[Diagnosis]:
    """The gravest first."""
    states = {model: state_of(model, cache / model.folder) for model in needs.models}

    def of_kind(kind: str) -> tuple[Message | None, tuple[str, ...]]:
        found = {model: state.why for model, state in states.items() if state.kind == kind}
        sentences = [_("{name}: {why}", name=model.name, why=why) for model, why in found.items()]
        return joined(sentences) if found else None, tuple(str(cache / model.folder) for model in found)

    why, folders = of_kind("unreadable")
    if why:
        fix = _("Another account made that folder, perhaps through sudo or Docker. Take it over, or move it away.")
        yield Diagnosis(Cause.PERMISSION_DENIED, _("A model's folder cannot be read."), why, (fix,), folders)
    why, folders = of_kind("damaged")
    if why:
        yield Diagnosis(Cause.DAMAGED_MODEL, _("A model's files are damaged."), why, (REPAIR,), folders)
    if missing := ", ".join(model.name for model, state in states.items() if state.kind == "missing"):
        why = _("{folder} lacks {names}. The toolkit would need the network for them.", folder=cache, names=missing)
        title = _("The models are not on this computer yet.")
        action = install_with(goal=needs.goal.id) if needs.goal.must_be_chosen else Task.GET_MODELS
        fetch = Fix(_("Let the wizard get them."), action)
        yield Diagnosis(Cause.MODEL_MISSING, title, why, (fetch, OTHER_SOURCE), severity="warning")
    why, folders = of_kind("altered")
    if why:
        fixes = (Fix(_("Unless you changed it yourself, let the wizard repair it."), Task.REPAIR),)
        yield Diagnosis(Cause.DAMAGED_MODEL, _("A model's files were altered."), why, fixes, folders, "warning")


def check_surroundings(needs: Needs, cache: Path) -> Iterator[Diagnosis]:
    if not paddle_can_open(cache):
        yield Diagnosis(
            Cause.NON_ASCII_PATH,
            _("Models would be kept in a folder with non-English letters."),
            _("On Windows, Paddle's inference code cannot open a model under such a path."),
            (REPAIR if needs.cache_variable else _NEWEST,),
            (str(cache),),
            "warning",
        )
    if needs.online_only:
        why = _(
            "{release} asks the model hosts at every start, even when it has its models.", release=needs.online_only
        )
        title = _("This release of the toolkit cannot run without a network.")
        yield Diagnosis(Cause.TOOLKIT_NEEDS_NETWORK, title, why, (_NEWEST,), severity="warning")
    if needs.recipe.pipeline and needs.models and (fonts := lacking_fonts(cache)):
        why = _("To draw a result, as save_to_img does, the toolkit would have to download one.")
        title = _("The font for drawing results is missing.")
        yield Diagnosis(Cause.FONT_MISSING, title, why, (REPAIR,), tuple(map(str, fonts)), "warning")


def suspect_models(environment: Environment, selftest: SelfTest) -> tuple[str, ...]:
    """Those that a repair should fetch again. Where the files show nothing, a misreading casts doubt on all."""
    results = {result.goal.id: result for result in selftest.goals}
    names = []
    for needs in (each for each in needs_of(installed_releases(environment)) if each.goal.id in results):
        cache = present_cache(needs, environment)
        unsound = [m for m in needs.models if state_of(m, cache / m.folder).kind in ("damaged", "altered")]
        causes = {diagnosis.cause for diagnosis in results[needs.goal.id].diagnoses}
        doubted = needs.models if causes & {Cause.WRONG_TEXT, Cause.DAMAGED_MODEL} else ()
        names += [model.name for model in unsound or doubted]
    return tuple(names)
