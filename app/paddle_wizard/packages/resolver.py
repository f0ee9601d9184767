"""Asks uv which packages must change, and which files hold them."""

import contextlib
import functools
import json
import re
import tempfile
import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from pathlib import Path
from typing import Any

from msgspec.structs import replace
from packaging.pylock import Pylock

from paddle_wizard.model.machine import Interpreter
from paddle_wizard.model.packages import Artifact, InstalledPackage
from paddle_wizard.model.progress import Monitor
from paddle_wizard.net.certificates import write_bundle
from paddle_wizard.net.download_errors import NetworkError
from paddle_wizard.net.http import Http, file_size
from paddle_wizard.net.limits import UvWatch
from paddle_wizard.net.listing import Link
from paddle_wizard.net.proxies import proxy_variables
from paddle_wizard.packages.indexes import Indexes
from paddle_wizard.packages.places import Places, artifact_for, links_to
from paddle_wizard.packages.tags import Target, best_wheel
from paddle_wizard.packages.uv_errors import explain_uv
from paddle_wizard.system.files import new_folder
from paddle_wizard.system.process import Finished, after
from paddle_wizard.system.uv import default_index, run_uv

_MISSING = re.compile(r"([\w.-]+) was not found in the package registry|there (?:is|are) no versions? of ([\w.-]+)")


class Resolver:
    def __init__(self, http: Http, indexes: Sequence[str], scratch: Path, *, own_packages: bool = False) -> None:
        """`own_packages`: the user asks for packages by name, which only their index may have."""
        self._http, self._scratch = http, scratch
        self.indexes = Indexes(http, indexes, own_packages=own_packages)
        # When set, the answers are for that computer, and the Python that is passed only lets uv run.
        self.target: Target | None = None

    def changes(
        self,
        python: Interpreter,
        present: Iterable[InstalledPackage],
        requirements: Sequence[str],
        constraints: Sequence[str],
        own_wheels: Sequence[Path] = (),
        as_of: Mapping[str, date] | None = None,
    ) -> dict[str, str]:
        """The versions to install, by name, so that `requirements` are met. What is present stays if it can.

        uv sees a sketch of the environment that holds only metadata. So the real one is not touched, and
        Paddle can be shown as already there, although the index may not have it. `own_wheels` are find-links in
        the scratch folder, and `as_of` has the last day on which a package's files count.
        """
        sketch = Path(tempfile.mkdtemp(dir=self._scratch))
        for package in present:
            fields = [f"Name: {package.name}", f"Version: {package.version}"]
            fields += [f"Provides-Extra: {extra}" for extra in package.extras]
            fields += [f"Requires-Dist: {requirement}" for requirement in package.requires]
            folder = sketch / f"{package.name.replace('-', '_')}-{package.version}.dist-info"
            folder.mkdir()
            (folder / "METADATA").write_text("\n".join(["Metadata-Version: 2.1", *fields, ""]), encoding="utf-8")
        arguments = ["install", "--dry-run", "--target", str(sketch), "--output-format", "json"]
        lines = [
            *(f"--find-links ./{folder.relative_to(self._scratch).as_posix()}" for folder in own_wheels),
            *requirements,
        ]
        arguments += [f"--exclude-newer-package={name}={day}T23:59:59Z" for name, day in (as_of or {}).items()]
        arguments += ["-r", self._file("requirements.txt", lines), "-c", self._file("limits.txt", constraints)]
        changes = json.loads(self.indexes.ask(functools.partial(self._uv, arguments, python)))["changes"]
        return {change["name"]: change["version"] for change in changes if change["action"] == "installed"}

    def wheels(self, python: Interpreter, versions: dict[str, str], *, allow_yanked: bool = True) -> list[Artifact]:
        return self.indexes.ask(functools.partial(self._wheels, python, versions, allow_yanked)) if versions else []

    def pages(self, names: Sequence[str]) -> dict[str, list[tuple[str, Link]]]:
        """Each file that the sources list for those projects, with the source. The first source comes first."""

        def read(places: Places, monitor: Monitor) -> dict[str, list[tuple[str, Link]]]:
            default = (self._http.sources.default_index or default_index()) if places.with_default else None

            def files(name: str) -> list[tuple[str, Link]]:
                monitor.check()
                return [
                    (p, link) for p in filter(None, (*places.listed, default)) for link in self.indexes.page(p, name)
                ]

            with ThreadPoolExecutor(8) as pool:
                return dict(zip(names, pool.map(files, names), strict=True))

        return self.indexes.ask(read) if names else {}

    def build(self, source: Path, python: Interpreter, folder: Path, seconds: float) -> Finished:
        """This runs the source's own code. uv does it in a temporary venv, with tools that it takes only as wheels."""
        # Most old sources import pkg_resources, which later releases lack.
        limits = self._file("build-limits.txt", ["setuptools<81"])
        command: list[str | Path] = [
            "build",
            "--wheel",
            "--no-build",
            "--no-sources",
            "--python",
            python.path,
            "-b",
            limits,
            "--out-dir",
            folder,
            source,
        ]
        return self._run(command, self.indexes.current, self._http.monitor, overdue=after(seconds), quiet=False)

    def new_folder(self) -> Path:
        return new_folder(self._scratch)

    def _wheels(
        self, python: Interpreter, versions: dict[str, str], allow_yanked: bool, places: Places, monitor: Monitor
    ) -> list[Artifact]:
        """From the pages where the wizard can read them, since uv downloads a whole wheel if its page has no hash."""

        def listed(name: str) -> Artifact | None:
            for place in places.listed:
                monitor.check()
                # Folders on this computer are equally the user's, so the best wheel in any of them counts, as in pip.
                alike = [p for p in places.listed if p.startswith("file:")] if place.startswith("file:") else [place]
                page = [link for other in alike for link in self.indexes.page(other, name)]
                for usable in ([link for link in page if not link.yanked], page if allow_yanked else []):
                    if links := links_to(usable, name, versions[name], self.target or python):
                        return artifact_for(links, place)
            return None

        with ThreadPoolExecutor(8) as pool:
            found = dict(zip(versions, pool.map(listed, versions), strict=True))
            # uv takes a yanked file only for ==.
            form = "{0}=={1}" if allow_yanked else "{0}>={1},<={1}"
            if pins := [form.format(name, versions[name]) for name, wheel in found.items() if wheel is None]:
                found |= {wheel.name: wheel for wheel in self._locked(pins, python, places, monitor)}
            return list(pool.map(self._with_size, [wheel for name in sorted(found) if (wheel := found[name])]))

    def _locked(self, pins: Sequence[str], python: Interpreter, places: Places, monitor: Monitor) -> Iterator[Artifact]:
        arguments = ["compile", self._file("pins.txt", pins), "--no-deps", "--format", "pylock.toml"]
        # The others have been searched. uv would stop at one that has the release only for another Python.
        places = Places((), (), ()) if places.with_default else places
        origin = self._http.sources.default_index if places.with_default else next(reversed(places.listed), None)
        for package in Pylock.from_dict(tomllib.loads(self._uv(arguments, python, places, monitor))).packages:
            files = {file.filename: file for file in package.wheels or ()}
            # uv lists only wheels that fit.
            file = files[best_wheel(files, self.target or python) or next(iter(files))]
            url, sha256 = file.url or (self._scratch / str(file.path)).as_uri(), file.hashes.get("sha256")
            # Elsewhere uv may have computed the hash itself.
            yield Artifact(file.filename, (url,), file.size, sha256, bool(sha256) and places.with_default, origin)

    def _with_size(self, wheel: Artifact) -> Artifact:
        return wheel if wheel.size is not None else replace(wheel, size=self._size(wheel.urls[0]))

    def _size(self, url: str) -> int | None:
        # If the file is really out of reach, the downloader will find that out, and look elsewhere.
        with contextlib.suppress(NetworkError), self._http.get(url, {"Range": "bytes=0-0"}) as response:
            return file_size(response)
        return None

    def _file(self, name: str, lines: Sequence[str]) -> str:
        # Only the name: uv splits some path options at spaces, and it runs in the scratch folder.
        (self._scratch / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        return name

    @functools.cached_property
    def _authorities(self) -> str | None:
        files = self._http.sources.certificates
        return write_bundle(files, self._scratch / "authorities.pem") if files else None

    def _uv(self, arguments: Sequence[str], python: Interpreter, places: Places, monitor: Monitor) -> str:
        command = ["pip", *arguments, "--python", python.path, "--only-binary", ":all:"]
        if self.target:
            command += ["--python-version", self.target.python, "--python-platform", self.target.uv_platform]
        watch = UvWatch(places.indexes[0] if len(places.indexes) == 1 else "", self._scratch)
        finished = self._run(command, places, monitor, watch=watch)
        if finished.code == 0:
            return finished.stdout
        error = explain_uv(finished.stderr)
        if isinstance(error, NetworkError):
            self._http.require_live_proxy(error.url)
        elif missing := _MISSING.search(finished.stderr):
            # uv says the same when the index refuses, or shows a sign-in page. Asking it again raises the real error.
            for place in places.listed:
                self.indexes.page(place, missing[1] or missing[2])
        else:
            self._require_no_detour(finished.stderr, places)
        raise error

    def _run(self, command: Sequence[str | Path], places: Places, monitor: Monitor, **options: Any) -> Finished:
        sources = self._http.sources
        command = [*command, *["--offline"] * sources.offline, *["--no-index"] * places.no_index]
        variables = places.uv_variables() | proxy_variables(sources.proxy, (*places.listed, *sources.own_indexes))
        variables |= {"SSL_CERT_FILE": self._authorities} if self._authorities else {}
        variables |= {"MACOSX_DEPLOYMENT_TARGET": self.target.macos} if self.target else {}
        for place in places.listed:
            self._http.require_live_proxy(place)
        return run_uv(command, monitor, scratch=self._scratch, settings=variables, **options)

    def _require_no_detour(self, output: str, places: Places) -> None:
        """uv reads the last reply of a redirect loop as the page or the wheel, and blames that."""
        urls = re.findall(r"`(https?://[^`]+)`", output)
        if broken := re.search(r"([\w.-]+)==(\S+) has an invalid package format", output):
            links = (link for place in places.listed for link in self.indexes.page(place, broken[1]))
            urls += [link.url for link in links if f"-{broken[2]}-" in link.filename]
        try:
            if urls:
                self._http.get(urls[0], {"Range": "bytes=0-0"}).close()
        except NetworkError as error:
            if error.kind == "redirects":
                raise
