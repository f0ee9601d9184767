"""Gets the models that a goal lacks and puts them where its toolkit looks. Trouble here never fails an install."""

import contextlib
import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from paddle_wizard.explain.failures import outcome_of
from paddle_wizard.goals import model_folder
from paddle_wizard.goals.default_models import DESCRIBING, Model, Needs, Release, needs_of, wheel_releases
from paddle_wizard.goals.drawing_files import supply_drawing_files
from paddle_wizard.goals.model_archive import unpack_model
from paddle_wizard.goals.model_sources import Copy, ModelHosts, local_copies, named_folder
from paddle_wizard.model.advice import Fix
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.errors import Diagnosis
from paddle_wizard.model.packages import Artifact, Verification
from paddle_wizard.model.progress import Monitor, Transfer
from paddle_wizard.model.text import Message, _, format_size
from paddle_wizard.net.download_errors import CorruptDownload, DownloadError, NetworkError, most_telling
from paddle_wizard.net.http import Http, server
from paddle_wizard.packages.cache import Cache, exclusive
from paddle_wizard.system import folders
from paddle_wizard.system.files import remove_empty_folders, remove_tree
from paddle_wizard.system.ownership import Fingerprints

GETTING_MODELS = _("Getting the models")
OTHER_SOURCE = Fix(_("Or take the models from a folder or a server of your own."), option="--models URL_OR_FOLDER")


class Wanted(Struct, frozen=True):
    model: Model
    folder: Path
    copy: Copy  # the first to try
    replaces: Fingerprints = set()  # what the review found in the folder
    doubted: bool = False  # its files are as they came, so the download itself may have been bad


class ModelPlan(Struct, frozen=True):
    """What a review says about models."""

    needs: tuple[Needs, ...]
    cache: Path
    wanted: tuple[Wanted, ...] = ()
    lacking: tuple[str, ...] = ()  # no source has these
    trouble: tuple[Diagnosis, ...] = ()

    @property
    def size(self) -> int:
        return sum(wanted.copy.size for wanted in self.wanted)

    @property
    def download_bytes(self) -> int:
        return sum(wanted.copy.size for wanted in self.wanted if wanted.copy.remote)

    @property
    def notices(self) -> Iterator[Message]:
        if self.wanted:
            names = ", ".join(f"{wanted.model.name} ({format_size(wanted.copy.size)})" for wanted in self.wanted)
            yield _("These models go into {folder}: {names}.", folder=self.cache, names=names)
        for wanted in (w for w in self.wanted if w.replaces and model_folder.holds_users_files(w.folder)):
            yield _("{folder} will be replaced. What it holds now is kept beside it.", folder=wanted.folder)
        if self.lacking:
            yield _(
                "These models are left out, so reading text cannot be tested yet: {names}. {why}",
                names=", ".join(self.lacking),
                why=self.trouble[0].why if self.trouble else _("No source in use has them."),
            )


class Obtained(NamedTuple):
    drafts: dict[Model, Path]
    verification: dict[Model, Verification]
    trouble: list[Diagnosis]

    @property
    def notices(self) -> Iterator[Message]:
        by_kind = defaultdict(list)
        for model, kind in self.verification.items():
            by_kind[kind].append(model.name)
        if names := ", ".join(by_kind["published-hash"]):
            yield _("The weights of these models match the SHA-256 that their host publishes: {names}.", names=names)
        if names := ", ".join(by_kind["remembered-hash"]):
            yield _(
                "The source publishes no hash for {names}. The file matches the SHA-256 of your first download.",
                names=names,
            )
        if names := ", ".join(by_kind["contents"]):
            yield _(
                "The source publishes no hash for these models, so the wizard remembers its own, "
                "and will notice a change: {names}.",
                names=names,
            )


class ModelSupply:
    def __init__(self, http: Http, cache: Cache, bundled: Path | None = None) -> None:
        self._http, self._cache, self._hosts = http, cache, ModelHosts(http)
        self._named, self._bundled = named_folder(http.sources), bundled

    def needs_after(self, artifacts: Iterable[Artifact], installed: Mapping[str, Release]) -> list[Needs]:
        """Once those wheels are in. The few that name models are small, and are fetched now."""
        describing = [artifact for artifact in artifacts if artifact.name in DESCRIBING]
        transfer = Transfer(self._http.monitor, _("Looking for the models"), None)
        with wheel_releases(self._cache.fetch_all(describing, self._http, transfer)) as coming:
            return needs_of({**installed, **coming})

    def plan(
        self, needs: Sequence[Needs], cache: Path, again: Collection[str] = (), earlier_cache: Path | None = None
    ) -> ModelPlan:
        """Those that are missing or damaged, and those in `again`. The sound ones of `earlier_cache` are copied."""
        plan = ModelPlan(tuple(needs), cache)
        for model in dict.fromkeys(model for each in needs for model in each.models):
            folder = cache / model.folder
            state = model_folder.state_of(model, folder).kind
            if state == "unreadable" or (model.name not in again and state in ("sound", "altered")):
                continue
            self._http.monitor.step(_("Looking for the models"), model.name)
            earlier = earlier_cache if not (self._http.sources.models or model.name in again) else None
            if earlier and model_folder.state_of(model, earlier / model.folder).kind == "sound":
                copy, trouble = next(local_copies(model, earlier), None), tuple[Diagnosis, ...]()
            else:
                copy, trouble = self._first_copy(model)
            if any(diagnosis.cause == Cause.CORRUPT_DOWNLOAD for diagnosis in trouble):
                lacking = (*(wanted.model.name for wanted in plan.wanted), *plan.lacking, model.name)
                return ModelPlan(plan.needs, cache, (), lacking, trouble)
            if copy:
                plan = replace(
                    plan,
                    wanted=(
                        *plan.wanted,
                        Wanted(model, folder, copy, model_folder.contents_of(folder), state == "sound"),
                    ),
                )
            else:
                plan = replace(plan, lacking=(*plan.lacking, model.name), trouble=plan.trouble or trouble)
        return plan

    def obtain(self, plan: ModelPlan, draft_for: Callable[[Wanted], Path], monitor: Monitor) -> Obtained:
        """Downloads, checks and unpacks each. After one that is no model, none is trusted."""
        obtained = Obtained({}, {}, list(plan.trouble))
        transfer, down = Transfer(monitor, GETTING_MODELS, plan.download_bytes or None), set[str]()
        for wanted in plan.wanted:
            try:
                obtained.verification[wanted.model] = self._from_any(wanted, draft_for(wanted), transfer, down)
                obtained.drafts[wanted.model] = draft_for(wanted)
            except CorruptDownload as error:
                return Obtained({}, {}, [_as_warning(error)])
            except DownloadError as error:
                obtained.trouble[:] = obtained.trouble or [_as_warning(error)]
        return obtained

    def place(
        self, plan: ModelPlan, monitor: Monitor, font: Path | None = None
    ) -> tuple[list[Message], list[Diagnosis]]:
        """What the user must hear of it, and what went wrong. Models are shared, so undo leaves them."""
        try:
            with (
                exclusive(folders.home() / "models.lock", monitor),
                self._cache.in_use(),
                contextlib.ExitStack() as tidying,
            ):
                if any(needs.models for needs in plan.needs):
                    supply_drawing_files(plan.cache, font)
                for wanted in plan.wanted:
                    new_folders = sum(not os.path.lexists(parent) for parent in wanted.folder.parents)
                    tidying.callback(remove_empty_folders, wanted.folder.parent, new_folders)
                    tidying.callback(remove_tree, _beside(wanted))
                obtained = self.obtain(plan, _beside, monitor)
                kept = [_put_in_place(wanted) for wanted in plan.wanted if wanted.model in obtained.drafts]
        except OSError as error:
            return [], [replace(outcome_of(error).diagnoses[0], severity="warning")]
        notices = [_("The earlier files are kept in {folder}.", folder=folder) for folder in kept if folder]
        if plan.lacking and self._named and not plan.trouble:
            notices.append(_("{folder} does not hold {names}.", folder=self._named, names=", ".join(plan.lacking)))
        return [*obtained.notices, *notices], obtained.trouble

    def _first_copy(self, model: Model) -> tuple[Copy | None, tuple[Diagnosis, ...]]:
        try:
            return next(self._copies(model), None), ()
        except DownloadError as error:
            return None, (_as_warning(error),)

    def _copies(self, model: Model) -> Iterator[Copy]:
        """A bundle's come last, so that making it again brings it up to date, and loses none if the hosts are down."""
        if self._http.sources.no_models:
            return
        bundled = list(local_copies(model, self._bundled)) if self._bundled else []
        yield from local_copies(model, self._named) if self._named else ()
        try:
            yield from self._hosts.copies(model)
        except DownloadError:
            if not bundled:
                raise
        yield from bundled

    def _from_any(self, wanted: Wanted, draft: Path, transfer: Transfer, down: set[str]) -> Verification:
        """`down` gathers the servers that broke off, so that each costs only one wait."""
        errors: list[DownloadError] = []
        others = (copy for copy in self._copies(wanted.model) if copy != wanted.copy)
        copy: Copy | None = wanted.copy
        while copy:
            url = next((file.urls[0] for file in copy.remote.values()), "")
            try:
                if url and server(url) in down:
                    raise NetworkError(url, "connect")
                return self._take(wanted, copy, draft, transfer)
            except DownloadError as error:
                errors.append(error)
                if isinstance(error, NetworkError) and not error.not_found:
                    down.add(server(url))
            copy = None
            with contextlib.suppress(DownloadError):
                copy = next(others, None)
        raise most_telling(errors)

    def _take(self, wanted: Wanted, copy: Copy, draft: Path, transfer: Transfer) -> Verification:
        for artifact in copy.remote.values() if wanted.doubted else ():
            self._cache.forget(artifact)
        fetched = self._cache.fetch_all(list(copy.remote.values()), self._http, transfer)
        paths = copy.local | {name: file.path for name, file in zip(copy.remote, fetched, strict=True)}
        remove_tree(draft)
        try:
            unpack_model(wanted.model, paths, draft, self._http.monitor)
        except CorruptDownload:
            # Or the right file would later be refused for differing from this one.
            for file in (file for file in fetched if file.verification == "contents"):
                self._cache.forget(file.artifact)
            raise
        model_folder.write_record(draft)
        weights = max(fetched, key=lambda file: file.path.stat().st_size, default=None)
        return weights.verification if weights else "contents"


def _beside(wanted: Wanted) -> Path:
    """On the folder's own drive, so that it appears whole or not at all."""
    return wanted.folder.with_name(f".{wanted.folder.name}.paddle-wizard-draft")


def _put_in_place(wanted: Wanted) -> Path | None:
    draft, folder = _beside(wanted), wanted.folder
    # The review may be old, and the toolkit or the user may have filled the folder since.
    if model_folder.contents_of(folder) != wanted.replaces or model_folder.has_same_files(draft, folder):
        return None
    return model_folder.put_in_place(draft, folder)


def _as_warning(error: DownloadError) -> Diagnosis:
    found = error.diagnosis
    title = _("A model could not be downloaded.") if isinstance(error, NetworkError) else found.title
    return replace(found, title=title, fixes=(*error.remedies, OTHER_SOURCE), severity="warning")
