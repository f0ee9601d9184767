"""A package index of files on this computer, so that uv is offered exactly those and no others."""

from collections.abc import Iterable
from pathlib import Path

from packaging.utils import parse_wheel_filename

from paddle_wizard.model.packages import VerifiedFile


def write_index(files: Iterable[VerifiedFile], folder: Path, *, hashes: bool) -> str:
    """Returns its address. It holds one wheel for each project, and may be added to."""
    for file in (file for file in files if file.artifact.is_wheel):
        page = folder / parse_wheel_filename(file.artifact.filename)[0] / "index.html"
        page.parent.mkdir(parents=True, exist_ok=True)
        link = f"{file.path.as_uri()}#sha256={file.sha256}" if hashes else file.path.as_uri()
        page.write_text(f'<a href="{link}">{file.artifact.filename}</a>\n', encoding="ascii")
    return folder.as_uri()
