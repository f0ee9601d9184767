"""Where copies of a model can be had: a folder, the user's own server, or the fastest of the official hosts."""

import contextlib
import functools
import logging
import math
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import TypeVar
from urllib.parse import urlsplit
from urllib.request import url2pathname

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from paddle_wizard.goals.default_models import Model
from paddle_wizard.goals.model_archive import ARCHIVE, MODEL_FILES, require_model_size
from paddle_wizard.model.errors import Cancelled
from paddle_wizard.model.packages import Artifact
from paddle_wizard.model.python_builds import Sha256
from paddle_wizard.model.sources import Sources
from paddle_wizard.net.download_errors import DownloadError, NetworkError, most_telling
from paddle_wizard.net.http import Http
from paddle_wizard.net.remote_file import RemoteFile
from paddle_wizard.system import background
from paddle_wizard.system.files import find_in_any_case

log = logging.getLogger(__name__)

T = TypeVar("T")

# Each host is timed on this much of a real model.
SAMPLE_BYTES = 256 * 1024
MAX_LISTING_BYTES = 1_000_000


class Copy(Struct, frozen=True):
    """One source's copy of a model: an archive or the model's own files, by name."""

    remote: dict[str, Artifact] = {}
    local: dict[str, Path] = {}

    @property
    def size(self) -> int:
        return sum(file.size or 0 for file in self.remote.values()) + sum(p.stat().st_size for p in self.local.values())


Host = Callable[[Model], Copy]


class _Lfs(Struct):
    oid: Sha256


class _HuggingFaceFile(Struct):
    path: str
    oid: str
    size: int = 0
    lfs: _Lfs | None = None


class _ModelScopeFile(Struct, rename="pascal"):
    path: str
    size: int = 0
    sha256: str | None = None


class _ModelScopeData(Struct, rename="pascal"):
    files: list[_ModelScopeFile]


class _ModelScopeListing(Struct, rename="pascal"):
    data: _ModelScopeData


def named_folder(sources: Sources) -> Path | None:
    """The folder that the user gave as the source of models."""
    parts = urlsplit(sources.models or "")
    if parts.scheme != "file":
        return None
    return Path(url2pathname(f"//{parts.netloc}{parts.path}" if parts.netloc else parts.path))


def local_copies(model: Model, folder: Path) -> Iterator[Copy]:
    """`folder` may also be a toolkit's cache from another computer, or a bundle."""
    for name in (model.name, f"{model.name}_infer", model.folder, f"models/{model.name}"):
        if files := {file: path for file in MODEL_FILES if (path := find_in_any_case(folder, f"{name}/{file}"))}:
            yield Copy(local=files)
    if archive := find_in_any_case(folder, f"{model.name}_infer.tar"):
        yield Copy(local={ARCHIVE: archive})


class ModelHosts:
    """No host is asked twice for one model."""

    def __init__(self, http: Http) -> None:
        self._http, self._sources = http, http.sources
        self._answers: dict[tuple[Host, Model], Future[Copy]] = {}
        self._timed: dict[Host, Future[float]] = {}
        self._unreachable: dict[Host, DownloadError] = {}

    def copies(self, model: Model) -> Iterator[Copy]:
        """The fastest host's first. When none is left, it raises what went wrong, if anything did."""
        errors: list[DownloadError] = []
        for host in self._by_speed(model):
            if host in self._unreachable:
                errors.append(self._unreachable[host])
                continue
            try:
                yield background.in_background(self._ask(host, model).result, self._http.monitor)
            except DownloadError as error:
                log.info("%s: %s", model.name, error)
                if isinstance(error, NetworkError) and not (error.http_status and error.http_status < 500):
                    self._unreachable[host] = error
                errors.append(error)
        if errors:
            raise most_telling(errors)

    def _ask(self, host: Host, model: Model) -> Future[Copy]:
        answer = self._answers.get((host, model))
        if answer is None or (answer.done() and isinstance(answer.exception(), Cancelled)):
            self._answers[host, model] = background.start(functools.partial(host, model))
        return self._answers[host, model]

    def _hosts_for(self, model: Model) -> list[Host]:
        sources = self._sources
        if sources.offline or named_folder(sources):
            return []
        if sources.models:
            return [self._own_server]
        if model.paddleocr2_path:
            return [self._paddleocr2_host] if sources.paddleocr2_model_host else []
        hosts: dict[Host, str | None] = {
            self._hugging_face: sources.hugging_face,
            self._modelscope: sources.modelscope,
            self._archive_host: sources.model_archive_host,
        }
        return [host for host, address in hosts.items() if address]

    def _by_speed(self, model: Model) -> Iterator[Host]:
        """In the order in which they deliver a sample, so that a blocked host keeps nobody waiting."""
        hosts = self._hosts_for(model)
        if len(hosts) < 2:
            yield from hosts
            return
        for host in (host for host in hosts if host not in self._timed):
            self._timed[host] = background.start(functools.partial(self._time, self._ask(host, model)))
        while hosts:
            timed = {host: self._timed[host].result() for host in hosts if self._timed[host].done()}
            # One that failed has its turn only when no other is still trying.
            if min(timed.values(), default=math.inf) < math.inf or len(timed) == len(hosts):
                hosts.remove(fastest := min(timed, key=timed.__getitem__))
                yield fastest
            else:
                background.pause(background.POLL_SECONDS, self._http.monitor)

    def _time(self, answer: Future[Copy]) -> float:
        began = time.monotonic()
        with contextlib.suppress(DownloadError, Cancelled):
            largest = max(answer.result().remote.values(), key=lambda file: file.size or 0)
            self._http.read(self._http.get(largest.urls[0], {"Range": f"bytes=0-{SAMPLE_BYTES - 1}"}), SAMPLE_BYTES)
            return time.monotonic() - began
        return math.inf

    def _hugging_face(self, model: Model) -> Copy:
        url = f"{self._sources.hugging_face}/api/models/PaddlePaddle/{model.name}/tree/main"
        listed = self._listing(url, list[_HuggingFaceFile])
        # Only large files have a SHA-256. For the others, git's id tells one version from the next.
        files = [(file.path, file.size, file.lfs.oid if file.lfs else None, file.oid) for file in listed]
        return self._on_hubs(model, url, files, self._hub_folders(model))

    def _modelscope(self, model: Model) -> Copy:
        url = f"{self._sources.modelscope}/api/v1/models/PaddlePaddle/{model.name}/repo/files?Revision=master"
        listed = self._listing(url, _ModelScopeListing).data.files
        files = [(file.path, file.size, file.sha256, "") for file in listed]
        return self._on_hubs(model, url, files, self._hub_folders(model)[::-1])

    def _hub_folders(self, model: Model) -> list[str]:
        hubs = {
            "main": self._sources.hugging_face,
            "master": self._sources.modelscope and f"{self._sources.modelscope}/models",
        }
        return [f"{hub}/PaddlePaddle/{model.name}/resolve/{branch}" for branch, hub in hubs.items() if hub]

    def _on_hubs(
        self, model: Model, listing: str, files: Sequence[tuple[str, int, str | None, str]], folders: Sequence[str]
    ) -> Copy:
        """A file with a hash may come from any hub, so the downloader can turn to another when the first is slow."""
        remote = {}
        for name, size, sha256, version in (file for file in files if file[0] in MODEL_FILES):
            require_model_size(name, size)
            urls = tuple(f"{folder}/{name}" for folder in (folders if sha256 else folders[:1]))
            remote[name] = Artifact(f"{model.name}.{name}", urls, size, sha256 or None, bool(sha256), urls[0] + version)
        if not all(remote.keys() & names for names in model.needed_files):
            raise NetworkError(listing, 404, "it does not list the model's files")
        return Copy(remote)

    def _listing(self, url: str, shape: type[T]) -> T:
        try:
            return msgspec.json.decode(self._http.read(self._http.get(url), MAX_LISTING_BYTES), type=shape)
        except (msgspec.DecodeError, RecursionError) as error:
            raise NetworkError(url, "login-page", str(error)) from error

    def _archive_host(self, model: Model) -> Copy:
        return Copy({ARCHIVE: self._file(f"{self._sources.model_archive_host}/{model.name}_infer.tar")})

    def _paddleocr2_host(self, model: Model) -> Copy:
        return Copy({ARCHIVE: self._file(f"{self._sources.paddleocr2_model_host}{model.paddleocr2_path}")})

    def _own_server(self, model: Model) -> Copy:
        base = self._sources.models
        errors: list[DownloadError] = []

        def first_of(*paths: str) -> tuple[str, Artifact] | None:
            for path in paths:
                try:
                    return path.rpartition("/")[2], self._http.with_retries(
                        functools.partial(self._file, f"{base}/{path}")
                    )
                except DownloadError as error:
                    if isinstance(error, NetworkError) and not (error.not_found or error.http_status == 403):
                        raise
                    errors.append(error)
            return None

        if archive := first_of(f"{model.name}_infer.tar"):
            return Copy({ARCHIVE: archive[1]})
        for folder in (model.name, f"{model.name}_infer"):
            found = [first_of(*(f"{folder}/{name}" for name in names)) for names in model.needed_files]
            if all(found):
                return Copy(
                    {name: replace(file, filename=f"{model.name}.{name}") for name, file in filter(None, found)}
                )
        raise most_telling(errors)

    def _file(self, url: str) -> Artifact:
        name = url.rpartition("/")[2]
        size = RemoteFile.open(self._http, url, name, None).size
        require_model_size(name, size or 0)
        return Artifact(name, (url,), size)
