"""Check: what this computer has, and the build that suits it."""

from functools import partial
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QWidget

from paddle_wizard.detect.detection import find_machine_to_install_on
from paddle_wizard.explain.failures import outcome_of
from paddle_wizard.gui import widgets
from paddle_wizard.gui.choice_boxes import ChoiceBoxes
from paddle_wizard.gui.pages.chain_view import chain_view
from paddle_wizard.gui.pages.page import Page
from paddle_wizard.gui.state import State
from paddle_wizard.gui.widgets import Column, label
from paddle_wizard.install.install_job import InstallJob, can_go_on
from paddle_wizard.model.machine import Machine
from paddle_wizard.model.outcome import plan_outcome
from paddle_wizard.model.plan import Plan
from paddle_wizard.model.text import _
from paddle_wizard.views.chain import chain
from paddle_wizard.views.machine_rows import describe


class CheckPage(Page):
    def __init__(self, state: State) -> None:
        super().__init__(state, _("Check"), _("Review the plan"))
        self._verdict, self._chain, self._options, self._details = Column(), Column(), Column(), Column()
        self.own_cudnn = widgets.check_box(_("I have downloaded cuDNN myself, and want to use that"), checked=False)
        self.boxes: ChoiceBoxes | None = None
        self.setAcceptDrops(True)
        self.own_cudnn.toggled.connect(self._update_route)
        # The questions come first, so that no answer moves them from under the pointer.
        widgets.lay_out(
            self, self._options, self._verdict, self._chain, Column(self.own_cudnn, self._details, spacing=6)
        )

    def initializePage(self) -> None:
        self.set_ready(False)
        self._verdict.fill([widgets.waiting(label(_("Checking this computer"), bold=True, scale=1.1))])
        self.own_cudnn.hide()
        self.boxes = None
        for column in (self._options, self._chain, self._details):
            column.fill([])
        self.state.worker.start(partial(find_machine_to_install_on, self.state.request.profile), self._detected)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(self.boxes is not None and any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        if self.boxes:
            self.boxes.open_project([Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()])

    def _detected(self, machine: Machine | Exception) -> None:
        if isinstance(machine, Exception):
            self._verdict.fill([self.error_card(outcome_of(machine), self.initializePage)])
            return
        self.state.close()
        self.state.job = InstallJob(machine)
        if bundle := self.state.request.bundle:
            notice = label(_("Everything will come from the offline bundle in {path}.", path=bundle))
            online = widgets.button(_("Use the network instead"), self._leave_bundle)
            self._options.fill([widgets.card(widgets.with_icon(widgets.INFO, notice, online))])
        else:
            options = self.boxes = ChoiceBoxes(self.state.request.choices, machine.gpus or ())
            options.changed.connect(self._options_changed)
            self._options.fill([options])
            options.take_focus()
        self._plan()

    def _leave_bundle(self) -> None:
        self.state.request = replace(self.state.request, bundle=None)
        self.initializePage()

    def _options_changed(self, fields: dict[str, object]) -> None:
        request = self.state.request
        self.state.request = replace(request, choices=request.choices.changed(**fields))
        self._plan()

    def _plan(self) -> None:
        state = self.state
        self.set_ready(False)
        self.show_title()
        state.worker.start(partial(state.install.preview, state.request), self._planned)

    def _planned(self, plan: Plan | Exception) -> None:
        state, machine = self.state, self.state.install.machine
        if isinstance(plan, Exception):
            self._verdict.fill([self.error_card(outcome_of(plan), self.initializePage)])
            self.set_ready(can_go_on(plan))
            return
        state.plan, state.outcome = plan, None
        self._verdict.fill([self._headline(plan) if plan.selection else self._blocked(plan)])
        self._chain.fill([chain_view(chain(machine, plan))])
        rows = [(finding.label, label(finding.text)) for finding in describe(machine)]
        self._details.fill([widgets.folded(_("All that was found"), widgets.form(rows))])
        self.own_cudnn.setVisible(plan.selection is not None and plan.selection.build.is_gpu)
        self._update_route()
        self.set_ready(can_go_on(plan) and not (self.boxes and self.boxes.lacks_project))

    def _blocked(self, plan: Plan) -> QWidget:
        request = self.state.request
        plain = request.choices.job
        if clash := plan.clash_among_choices:
            title = label(_("These cannot be installed together."), bold=True, scale=1.1)
            fix = label(_("Untick one of them. You can install it afterwards, into another folder."), bold=True)
            return widgets.card(widgets.with_icon(widgets.ERROR, title, label(clash.message), fix, size=22))

        def choose_for_me() -> None:
            self.state.request = replace(self.state.request, choices=plain)
            self.initializePage()

        offer = [widgets.button(_("Choose for me"), choose_for_me)] if request.choices != plain else []
        return self.error_card(plan_outcome(plan), self.initializePage, *offer)

    def _headline(self, plan: Plan) -> QWidget:
        assert plan.selection is not None
        on_gpu = plan.selection.build.is_gpu
        text = _("Paddle can run on this computer's GPU.") if on_gpu else _("Paddle will run on this computer's CPU.")
        again = [widgets.button(_("Check again"), self.initializePage)]
        mendable = any(check.cause for check in plan.warnings)
        return widgets.row(label(text, bold=True, scale=1.1), *(again if mendable else []))

    def _update_route(self) -> None:
        state = self.state
        must = state.plan is not None and state.plan.needs_own_cudnn
        state.brings_cudnn = must or (self.own_cudnn.isChecked() and not self.own_cudnn.isHidden())
        if not state.brings_cudnn:
            state.request = replace(state.request, cudnn=None)
        self.name_main_button(_("Choose cuDNN") if state.brings_cudnn else _("Review the plan"))
        self.completeChanged.emit()
