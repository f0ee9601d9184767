"""cuDNN: for a build whose cuDNN cannot be downloaded, and for users who bring their own."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtCore import QStandardPaths, QTimer, QUrl
from PySide6.QtGui import QDesktopServices, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QFileDialog, QWidget

from paddle_wizard.cudnn import cuda_toolkit, own_cudnn
from paddle_wizard.explain.failures import outcome_of
from paddle_wizard.gui import advice_view, widgets
from paddle_wizard.gui.pages.page import Page
from paddle_wizard.gui.state import State
from paddle_wizard.gui.step_list import Activity
from paddle_wizard.gui.tables import table
from paddle_wizard.gui.widgets import Column, hint, label
from paddle_wizard.model.cuda import Placed
from paddle_wizard.model.plan import Build
from paddle_wizard.model.progress import Progress
from paddle_wizard.model.text import Message, _

LOOK_EVERY_MS = 1000


class CudnnPage(Page):
    def __init__(self, state: State) -> None:
        super().__init__(state, _("cuDNN"), _("Review the plan"))
        self.setAcceptDrops(True)
        self.downloads = Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DownloadLocation))
        self._tried: set[tuple[Path, int]] = set()
        self._watch = QTimer(self, interval=LOOK_EVERY_MS)
        self._watch.timeout.connect(self._look_in_downloads)
        self._steps, self._result, self._busy = Column(), Column(), Activity()
        widgets.lay_out(self, self._steps, self._busy, self._result)
        state.worker.progressed.connect(self._busy.display)

    @property
    def _build(self) -> Build:
        assert self.state.plan is not None and self.state.plan.selection is not None
        return self.state.plan.selection.build

    def initializePage(self) -> None:
        need = own_cudnn.requirement_of(self._build)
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
        self._busy.display(Progress(_("Reading the cuDNN archive")))
        self._busy.show()
        install = self.state.install
        read = partial(own_cudnn.read_for, self._build, install.machine, source, install.scratch())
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
        if new := next(
            (found for found in own_cudnn.downloaded_archives(self.downloads) if found not in self._tried), None
        ):
            self._tried.add(new)
            self.take(new[0])

    def _browse_for_file(self) -> None:
        if chosen := QFileDialog.getOpenFileName(self, str(_("Choose a file")), str(self.downloads))[0]:
            self.take(Path(chosen))

    def _browse_for_folder(self) -> None:
        if chosen := QFileDialog.getExistingDirectory(self, str(_("Choose a folder")), str(self.downloads)):
            self.take(Path(chosen))

    def _read(self, source: Path, result: own_cudnn.AcceptedCudnn | Exception) -> None:
        self._busy.hide()
        if isinstance(result, Exception):
            self._result.fill([self.error_card(outcome_of(result), lambda: self.take(source))])
            return
        self.state.request, self.state.outcome = replace(self.state.request, cudnn=result.cudnn), None
        self._result.fill(self._accepted(result))
        self.set_ready(True)

    def _accepted(self, accepted: own_cudnn.AcceptedCudnn) -> Iterator[QWidget]:
        cudnn = accepted.cudnn
        yield widgets.with_icon(widgets.GOOD, label(cudnn.description, bold=True), hint(str(cudnn.source)))
        yield from advice_view.notices(accepted.notices)
        yield _files_table(_("Where it goes in the environment"), accepted.files)
        yield from map(self._toolkit_option, accepted.toolkits)

    def _toolkit_option(self, copy: cuda_toolkit.ToolkitCopy) -> QWidget:
        result = Column()

        def copied(notice: Message | Exception) -> None:
            self.set_ready(True)
            if isinstance(notice, Exception):
                result.fill(advice_view.explained(outcome_of(notice).diagnoses, None))
            else:
                result.fill([widgets.with_icon(widgets.GOOD, advice_view.advice(notice))])

        def start() -> None:
            self.set_ready(False)
            result.fill([widgets.progress_bar()])
            self.state.worker.start(partial(cuda_toolkit.copy_into, copy), copied)

        content = Column(
            hint(_("Paddle does not need this. It changes cuDNN for other programs too, and can be undone.")),
            _files_table(_("Where it goes"), copy.files),
            *advice_view.notices(copy.notices),
            widgets.button(_("Copy into the toolkit now"), start),
            result,
        )
        return widgets.folded(_("Also copy it into the CUDA toolkit in {path}", path=copy.root), content)


def _files_table(heading: Message, files: Sequence[Placed]) -> QWidget:
    rows = [(file.source.name, str(file.target)) for file in files if not file.as_link]
    return table(_("cuDNN's files"), [_("File"), heading], rows)
