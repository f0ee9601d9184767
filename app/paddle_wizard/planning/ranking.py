"""Which builds are considered, and in what order."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from paddle_wizard.model.plan import LATEST, Build, Card
from paddle_wizard.model.versions import numbers
from paddle_wizard.planning.fit import Candidate, is_inferred, judge, serving_architectures, unmended_faults
from paddle_wizard.planning.planning_context import PlanningContext
from paddle_wizard.planning.project_wishes import Departure, departure, newer_than_catalog
from paddle_wizard.planning.toolkits import goes_with


def requested_builds(context: PlanningContext) -> list[Build]:
    """The builds that the explicit choices leave. The installed one counts, whether or not the catalog lists it."""
    builds, installed = _listed_builds(context), context.installed.build
    if installed is None or not context.choices.allows(installed) or departure(installed, context).is_other:
        return builds
    same_file = (installed.file_version, installed.variant, None)
    return [installed, *(b for b in builds if (b.file_version, b.variant, b.edition) != same_file)]


def _listed_builds(context: PlanningContext) -> list[Build]:
    choices, platform = context.choices, context.machine.platform
    builds = context.catalog.builds(platform)
    if not choices.paddle:
        builds += newer_than_catalog(context)
    elif choices.release:
        builds = [build for build in builds if f"{build.version}.".startswith(f"{choices.paddle}.")]
        builds = builds or context.catalog.future_builds(platform, choices.paddle, choices.variant)
    if variant := choices.variant:
        listed = [build for build in builds if build.variant == variant]
        return listed or (_unlisted(builds, variant) if choices.force else [])
    asked = choices.release is not None or choices.device == "gpu"
    return [build for build in builds if not is_cuda10(build) and (asked or not build.by_request)]


def _unlisted(builds: Sequence[Build], variant: str) -> list[Build]:
    """Paddle may add a variant to a release later. With --force its index is asked, and the wheel decides."""
    models = {build.version: build for build in builds if build.is_gpu and not build.is_paddle2}
    return [
        replace(build, variant=variant, evidence="inferred", architectures=None, inferred_architectures=())
        for build in models.values()
        if variant != "cpu"
    ]


def is_cuda10(build: Build) -> bool:
    return build.is_gpu and numbers(build.cuda) < (11,)


def ranked(builds: Sequence[Build], card: Card | None, context: PlanningContext) -> list[Candidate]:
    """Judge the builds, best first."""
    ordered = sorted(builds, key=lambda build: _rank(build, card, context))
    return [judge(build, card, context) for build in ordered]


class Rank(NamedTuple):
    """The policy for choosing a build. The lowest wins, and each field counts only where all above it are equal."""

    from_project: Departure
    # Only for "latest": the newest, unless it has a fault that a toolkit would meet.
    newest_first: tuple[int, ...]
    replaces_installed: bool  # what an environment holds changes no more than it must
    needs_cuda10: bool  # whose libraries the wizard cannot download
    changes_release: bool
    older_toolkits: int  # how far the toolkits must go back from their newest generation
    unproven_toolkits: int  # that are not known to go with this release
    is_gpu_paddle2: bool  # which brings no CUDA libraries
    unserved_cards: int
    changes_variant: bool
    has_fault: bool
    is_inferred: bool  # nobody has confirmed that it exists and suits the card
    may_not_exist: bool
    is_no_favourite: bool  # of any chosen toolkit
    release_preference: int  # from builds.toml
    age: list[int]
    is_off_default_index: bool
    variant_preference: int | str  # with no card to go by, the oldest CUDA asks least of the driver
    is_special_edition: bool


def _rank(build: Build, card: Card | None, context: PlanningContext) -> Rank:
    preference, installed = context.catalog.table.preference, context.installed.build
    rows = [(extra, row) for extra in (*context.extras, *context.installed_toolkits) if (row := extra.row_for(build))]
    unserved_cards = sum(not serving_architectures(build, other) for other in context.cards)
    knows_card = card is not None and bool(card.architecture)
    has_fault, age = bool(unmended_faults(build, card, context)), [-number for number in numbers(build.version)]
    return Rank(
        from_project=departure(build, context),
        newest_first=(has_fault and bool(rows), *age) if context.choices.paddle == LATEST else (),
        replaces_installed=build != installed,
        needs_cuda10=is_cuda10(build),
        changes_release=installed is not None and build.version != installed.version,
        older_toolkits=sum(extra.rows.index(row) for extra, row in rows),
        unproven_toolkits=sum(not goes_with(row, build) for _extra, row in rows),
        is_gpu_paddle2=build.is_gpu and build.is_paddle2,
        unserved_cards=unserved_cards if build.is_gpu and context.choices.gpu is None else 0,
        changes_variant=installed is not None and build.variant != installed.variant,
        has_fault=has_fault,
        is_inferred=is_inferred(build, card),
        may_not_exist=build.evidence == "inferred",
        is_no_favourite=not any(row.favourite == build.version for _extra, row in rows),
        release_preference=_place(build.version, preference.gpu if build.is_gpu else preference.cpu),
        age=age,
        is_off_default_index=not build.on_default_index,
        variant_preference=_place(build.variant, preference.variants) if knows_card else build.variant,
        is_special_edition=build.edition is not None,
    )


def _place(item: str, preferred: Sequence[str]) -> int:
    return preferred.index(item) if item in preferred else len(preferred)
