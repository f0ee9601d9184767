"""cuDNN: for a build whose cuDNN cannot be downloaded, and for users who bring their own."""

from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtCore import QStandardPaths, QTimer, QUrl
from PySide6.QtGui import QDesktopServices, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QFileDialog, QWidget

from paddle_wizard.cudnn import cuda_toolkit
from paddle_wizard.cudnn.cudnn_choice import CudnnRequirement, accept_cudnn
from paddle_wizard.cudnn.cudnn_job import cudnn_requirement, downloaded_archives
from paddle_wizard.cudnn.placement import cudnn_folder, files_for_own_cudnn
from paddle_wizard.explain.failures import outcome_of
from paddle_wizard.gui import widgets
from paddle_wizard.gui.pages.page import Page
from paddle_wizard.gui.state import State
from paddle_wizard.gui.tables import table
from paddle_wizard.gui.widgets import Column, hint, label, progress_text
from paddle_wizard.model.cuda import Cudnn
from paddle_wizard.model.plan import Build
from paddle_wizard.model.progress import Monitor, Progress
from paddle_wizard.model.text import Message, _
from paddle_wizard.system.ownership import replacement_notices

LOOK_EVERY_MS = 1000

Accepted = tuple[Cudnn, dict[Path, cuda_toolkit.Preview]]


class CudnnPage(Page):
    def __init__(self, state: State) -> None:
        super().__init__(state, _("cuDNN"), _("Review the plan"))
        self.setAcceptDrops(True)
        self.downloads = Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DownloadLocation))
        self._tried: set[tuple[Path, int]] = set()
        self._watch = QTimer(self, interval=LOOK_EVERY_MS)
        self._watch.timeout.connect(self._look_in_downloads)
        self._steps, self._result, self._status = Column(), Column(), label()
        self._busy = widgets.waiting(self._status)
        widgets.lay_out(self, self._steps, self._busy, self._result)
        state.worker.progressed.connect(self._progressed)

    @property
    def _build(self) -> Build:
        assert self.state.plan is not None and self.state.plan.selection is not None
        return self.state.plan.selection.build

    @property
    def _need(self) -> CudnnRequirement:
        return cudnn_requirement(self._build.cuda, self._build.cudnn_built_with)

    def initializePage(self) -> None:
        need = self._need
        self._steps.fill(
            [
                hint(_("cuDNN is NVIDIA's library for neural networks. Its version must match the Paddle build.")),
                widgets.copyable(_("1. Download this file from NVIDIA, who may ask you to sign in:"), need.archive),
                widgets.button(_("Open NVIDIA's page"), lambda: QDesktopServices.openUrl(QUrl(need.page))),
                label(
                    _(
                        "2. The wizard notices it in {folder}. Or drop it on this page, packed or not.",
                        folder=self.downloads,
                    )
                ),
                widgets.row(
                    widgets.button(_("Choose a file..."), self._browse_for_file),
                    widgets.button(_("Choose a folder..."), self._browse_for_folder),
                    packed=True,
                ),
            ]
        )
        self._forget()
        self._tried.clear()
        self._watch.start()

    def cleanupPage(self) -> None:
        self._watch.stop()
        self.state.worker.abandon()

    def validatePage(self) -> bool:
        self._watch.stop()
        return True

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.take(Path(next(url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile())))

    def take(self, source: Path) -> None:
        self._forget()
        self._status.set_message(_("Reading the cuDNN archive"))
        self._busy.show()
        need, scratch = self._need, self.state.clean_up.enter_context(self.state.cache.scratch())
        machine = self.state.machine
        assert machine is not None

        def read(monitor: Monitor) -> Accepted:
            cudnn = accept_cudnn(source, need, scratch, monitor)
            return cudnn, cuda_toolkit.previews(cudnn, need, machine)

        self.state.worker.start(read, lambda result: self._read(source, result))

    def _forget(self) -> None:
        self.state.request = replace(self.state.request, cudnn=None)
        self._busy.hide()
        self._result.fill([])
        self.set_ready(False)

    def _look_in_downloads(self) -> None:
        if self.state.worker.busy or self.state.request.cudnn:
            return
        # With its size, so that a file that was still growing is tried again.
        if new := next((found for found in downloaded_archives(self.downloads) if found not in self._tried), None):
            self._tried.add(new)
            self.take(new[0])

    def _browse_for_file(self) -> None:
        if chosen := QFileDialog.getOpenFileName(self, str(_("Choose a file")), str(self.downloads))[0]:
            self.take(Path(chosen))

    def _browse_for_folder(self) -> None:
        if chosen := QFileDialog.getExistingDirectory(self, str(_("Choose a folder")), str(self.downloads)):
            self.take(Path(chosen))

    def _progressed(self, progress: Progress) -> None:
        self._status.set_message(progress_text(progress))

    def _read(self, source: Path, result: Accepted | Exception) -> None:
        self._busy.hide()
        if isinstance(result, Exception):
            self._result.fill([self.error_card(outcome_of(result), lambda: self.take(source))])
            return
        cudnn, toolkits = result
        self.state.request, self.state.outcome = replace(self.state.request, cudnn=cudnn), None
        self._result.fill(self._accepted(cudnn, toolkits))
        self.set_ready(True)

    def _accepted(self, cudnn: Cudnn, toolkits: dict[Path, cuda_toolkit.Preview]) -> Iterator[QWidget]:
        yield widgets.with_icon(widgets.GOOD, label(cudnn.description, bold=True), hint(str(cudnn.source)))
        yield from (widgets.with_icon(widgets.INFO, label(notice)) for notice in self._need.notices(cudnn))
        files = files_for_own_cudnn(cudnn, cudnn_folder(Path("site-packages"), is_paddle2=self._build.is_paddle2))[0]
        rows = [(file.source.name, str(file.target)) for file in files if not file.as_link]
        yield table(_("cuDNN's files"), [_("File"), _("Where it goes in the environment")], rows)
        yield from (self._toolkit_option(cudnn, root, preview) for root, preview in toolkits.items())

    def _toolkit_option(self, cudnn: Cudnn, root: Path, preview: cuda_toolkit.Preview) -> QWidget:
        need, environment, result = self._need, self.state.request.environment, Column()

        files, replaced = preview

        def copy(monitor: Monitor) -> Message:
            cuda_toolkit.require_usable(root, need, environment, cudnn.source)
            return cuda_toolkit.copy_into(root, cudnn, replaced, monitor)[1]

        def copied(notice: Message | Exception) -> None:
            self.set_ready(True)
            failed = isinstance(notice, Exception) and widgets.explained(outcome_of(notice).diagnoses, None)
            result.fill(failed or [widgets.with_icon(widgets.GOOD, label(str(notice)))])

        def start() -> None:
            self.set_ready(False)
            result.fill([widgets.progress_bar()])
            self.state.worker.start(copy, copied)

        rows = [(file.source.name, str(file.target)) for file in files if not file.as_link]
        content = Column(
            hint(_("Paddle does not need this. It changes cuDNN for other programs too, and can be undone.")),
            table(_("cuDNN's files"), [_("File"), _("Where it goes")], rows),
            *map(label, replacement_notices(root, replaced)),
            widgets.button(_("Copy into the toolkit now"), start),
            result,
        )
        return widgets.folded(_("Also copy it into the CUDA toolkit in {path}", path=root), content)
