"""Make an offline bundle: say which computer it is for, see what it will hold, and write it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from msgspec.structs import asdict, replace
from PySide6.QtCore import QDir
from PySide6.QtWidgets import QFileDialog, QLineEdit, QScrollArea, QWidget

from paddle_wizard.bundles.bundle_job import BundleJob, BundleProposal, BundleRequest
from paddle_wizard.bundles.other_computer import described_machine
from paddle_wizard.detect.detection import find_machine
from paddle_wizard.explain.failures import outcome_of
from paddle_wizard.gui import advice_view, widgets
from paddle_wizard.gui.choice_boxes import ChoiceBoxes, version_options
from paddle_wizard.gui.dialogs.job_dialog import JobDialog
from paddle_wizard.gui.source_switcher import SourceSwitcher
from paddle_wizard.gui.widgets import label
from paddle_wizard.install.install_request import Request
from paddle_wizard.model.advice import Action, Task
from paddle_wizard.model.machine import Machine
from paddle_wizard.model.outcome import Outcome, selected
from paddle_wizard.model.plan import Choices
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.sources import Sources
from paddle_wizard.model.text import Message, _
from paddle_wizard.planning.choices import parse_choices
from paddle_wizard.views.choice_lists import goal_title

_SYSTEMS = {
    "windows": "Windows",
    "linux": "Linux",
    "linux-arm64": "Linux (ARM)",
    "macos": "macOS (Apple)",
    "macos-x86_64": "macOS (Intel)",
}
_FROM_PROFILE, _DESCRIBED, _THIS_ONE = range(3)
_FOLDER_NAME = "paddle-bundle"


class BundleDialog(JobDialog):
    def __init__(
        self, parent: QWidget | None, request: Request, machine: Machine | None = None, log_file: Path | None = None
    ) -> None:
        super().__init__(parent, _("Make an offline bundle"), log_file)
        self.resize(720, 640)
        self._here, self._sources, self._job = machine, request.sources, BundleJob()
        self.finished.connect(self._job.close)
        self._choices = request.choices.job
        self._proposal: BundleProposal | None = None

        ways = [_("The computer in a saved profile"), _("A computer that I describe"), _("Computers like this one")]
        self.way = widgets.choice(_("Which computer"), ways, _FROM_PROFILE, self._edited)
        self.profile = self._field(_("Its profile"))
        self.system = widgets.choice(_("Its system"), list(_SYSTEMS.values()), 0, self._edited)
        self.card = self._field(_("Its NVIDIA card"), _("Such as RTX 3060; empty if it has none"))
        self.driver = self._field(_("Its NVIDIA driver"), _("Such as 528.02, as nvidia-smi shows it"))
        self.folder = self._field(_("Save the bundle in"))
        self.folder.setText(str(Path.home() / _FOLDER_NAME))
        self._by_way = {
            _FROM_PROFILE: widgets.form([(_("Its profile"), self._with_browse(self.profile, self._choose_profile))]),
            _DESCRIBED: widgets.form(
                [
                    (_("Its system"), widgets.row(self.system, packed=True)),
                    (_("Its NVIDIA card"), self.card),
                    (_("Its NVIDIA driver"), self.driver),
                ]
            ),
        }
        self.options = ChoiceBoxes(self._choices)
        self.options.changed.connect(self._chosen)
        self.switcher = SourceSwitcher(request.sources)
        self.switcher.chosen.connect(self._switched)
        self.packages = self._field(_("More packages"), _("Such as pandas openpyxl"))
        self.with_models = widgets.check_box(_("Take the models along"), checked=not request.sources.no_models)
        self.with_models.toggled.connect(self._edited)
        self.python_path = self._field(_("Or this Python"), _("If the other computer has its own: one of that version"))
        self.force = widgets.check_box(_("Go ahead with a choice that is known not to work"), checked=False)
        self.force.toggled.connect(lambda checked: self._chosen({"force": checked}))
        more = widgets.Column(
            version_options(lambda: self._choices, None, lambda choices: self._chosen(asdict(choices))),
            widgets.form([(_("Or this Python"), self.python_path), (_("More packages"), self.packages)]),
            self.with_models,
            self.force,
        )
        self._sources_fold = widgets.folded(_("Mirrors and proxy"), self.switcher)
        self.review_button = widgets.button(_("Review the plan"), self._propose)
        self.make_button = widgets.button(_("Make the bundle"), self._write)
        for button in (self.review_button, self.make_button):
            widgets.make_main(button)
        questions = widgets.Column(
            widgets.hint(_("A bundle is a folder with all that one kind of computer needs. Say which that is.")),
            widgets.form([(_("Which computer"), widgets.row(self.way, packed=True))]),
            *self._by_way.values(),
            self.options,
            widgets.form([(_("Save the bundle in"), self._with_browse(self.folder, self._choose_folder))]),
            widgets.folded(_("Choose versions myself"), more),
            self._sources_fold,
        )
        _line_up(questions)
        self._said = widgets.Column()
        self.answer.fill([questions, self._said])
        self.lay_out([], [self.review_button, self.make_button])
        self._resting += (questions,)
        # The answer is below the questions, and must not go unseen.
        bar = self.findChildren(QScrollArea)[0].verticalScrollBar()
        bar.rangeChanged.connect(lambda _least, most: bar.setValue(most if self._said.isVisible() else bar.value()))
        self._edited()

    def show_failure(self, error: Exception) -> None:
        outcome = outcome_of(error)
        self._job.forget()
        self._edited()
        self._said.fill(advice_view.explained(outcome.diagnoses, self.log_file))
        if outcome.may_be_the_source:
            self._sources_fold.unfold()

    def perform(self, action: Action) -> None:
        if action.accept_file:
            self._switched(self._sources.accepting(action.accept_file))
        elif action.task == Task.INSTALL:
            self._choices = self._choices.changed(**action.choices)
            self._propose()
        else:
            super().perform(action)

    def _field(self, name: Message, example: Message | str = "") -> QLineEdit:
        field = QLineEdit(placeholderText=str(example))
        field.setAccessibleName(str(name))
        field.textEdited.connect(self._edited)
        return field

    def _with_browse(self, field: QLineEdit, browse: Callable[[], None]) -> QWidget:
        return widgets.row(field, widgets.button(_("Browse..."), browse))

    def _choose_profile(self) -> None:
        if name := QFileDialog.getOpenFileName(self, self.windowTitle(), "", "JSON (*.json);;*")[0]:
            self.profile.setText(QDir.toNativeSeparators(name))
            self._edited()

    def _choose_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, self.windowTitle()):
            # People pick the stick itself, which has other files on it.
            self.folder.setText(str(Path(name) if Path(name).name == _FOLDER_NAME else Path(name, _FOLDER_NAME)))
            self._edited()

    def _chosen(self, fields: dict[str, object]) -> None:
        self._choices = self._choices.changed(**fields)
        self._edited()

    def _switched(self, sources: Sources) -> None:
        self._sources = sources
        self._propose()

    def _edited(self, _how: object = None) -> None:
        for way, questions in self._by_way.items():
            questions.setVisible(way == self.way.currentIndex())
        self._proposal = None
        self._said.fill([])
        self._offer(self.review_button)

    def _offer(self, action: QWidget | None) -> None:
        for button in (self.review_button, self.make_button):
            button.setVisible(button is action)
            button.setDefault(button is action)

    def _propose(self) -> None:
        way = self.way.currentIndex()
        for field in (*([self.profile] if way == _FROM_PROFILE else []), self.folder):
            if not field.text().strip():
                field.setFocus()
                return
        find: Callable[[Monitor], Machine] = partial(_this_computer, self._here)
        if way == _FROM_PROFILE:
            find = partial(find_machine, _path_in(self.profile))
        elif way == _DESCRIBED:
            find = partial(_described, list(_SYSTEMS)[self.system.currentIndex()], self.card.text(), self.driver.text())
        self._edited()
        job, output = self._job, _path_in(self.folder)
        sources = replace(self._sources, no_models=not self.with_models.isChecked())
        choices = partial(_with_typed, self._choices, self.packages.text(), widgets.path_in(self.python_path))
        self.run(
            lambda monitor: job.propose(BundleRequest(output, find(monitor), choices(), sources), monitor),
            self._proposed,
        )

    def _proposed(self, proposal: BundleProposal) -> None:
        self._proposal = proposal
        self._said.fill(
            [
                widgets.card(
                    label(selected(proposal.plan).headline, bold=True),
                    label(goal_title(proposal.request.choices), bold=True),
                    label(proposal.plan.reasons[0]),
                    label(proposal.summary),
                ),
                *advice_view.notices(proposal.notices),
                *advice_view.warnings(proposal.plan.warnings),
                *map(widgets.hint, proposal.plan.licence_notices),
            ]
        )
        self.make_button.setText(str(proposal.verb))
        self._offer(self.make_button)

    def _write(self) -> None:
        assert self._proposal is not None
        self.run(partial(self._job.apply, self._proposal), self._written)

    def _written(self, result: Outcome | BundleProposal) -> None:
        if isinstance(result, BundleProposal):
            self._proposed(result)
            return
        assert self._proposal is not None
        ready = label(_("The bundle is ready: {path}", path=self._proposal.request.output), bold=True)
        next_step = label(_("Take this whole folder to the computer that has no network."))
        done = widgets.with_icon(widgets.GOOD, ready, next_step, size=30)
        self._said.fill([done, *advice_view.explained(result.diagnoses, None)])
        self._offer(None)


def _with_typed(choices: Choices, packages: str, python: Path | None) -> Choices:
    more = parse_choices(extras=packages.split()).extras
    return replace(choices, extras=(*choices.extras, *more), python=str(python) if python else choices.python)


def _line_up(questions: QWidget) -> None:
    """Give the labels of several forms one width."""
    titles = [title for title in questions.findChildren(widgets.Label) if not title.wordWrap()]
    for title in titles:
        title.setMinimumWidth(max(other.sizeHint().width() for other in titles))


def _path_in(field: QLineEdit) -> Path:
    return widgets.path_in(field) or Path.home() / _FOLDER_NAME


def _this_computer(known: Machine | None, monitor: Monitor) -> Machine:
    return known or find_machine(None, monitor)


def _described(system: str, card: str, driver: str, _monitor: Monitor) -> Machine:
    return described_machine(system, card, driver)
