"""Has a toolkit read pictures in the environment's own Python, and judges what it read."""

import json
import os
import shutil
import unicodedata
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from paddle_wizard.goals.default_models import Needs
from paddle_wizard.goals.toolkit_cache import own_cache
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.errors import BadInput
from paddle_wizard.model.goals import Reading
from paddle_wizard.model.outcome import StageFailure
from paddle_wizard.model.packages import Environment
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.resources import resource
from paddle_wizard.model.stages import StageId
from paddle_wizard.model.text import Message, _, format_size
from paddle_wizard.selftest.driver_kernel import only_card
from paddle_wizard.selftest.stage_runner import StageRunner
from paddle_wizard.system import folders
from paddle_wizard.system.process import Variables

MAX_PIXELS, MAX_PICTURE_BYTES = 100_000_000, 500_000_000
# Of the test page's 130 or so. Sound models differ by a letter now and then.
MAX_WRONG_LETTERS = 2


class Page(NamedTuple):
    lines: tuple[str, ...]
    seconds: float


class Reader(Struct, frozen=True):
    environment: Environment
    folder: Path  # for this test's files, with an ASCII path
    seconds: float
    monitor: Monitor
    gpu: int | None = None

    @property
    def sample(self) -> Path:
        return Path(shutil.copyfile(resource("ocr/sample.png"), self.folder / "sample.png"))

    def prepare(self, picture: Path) -> Path | None:
        """The user's picture as the toolkit can take it. None if the environment is too broken to open any."""
        if not os.path.isfile(picture):  # noqa: PTH113
            raise _not_usable(picture, _("There is no file of that name."))
        if picture.stat().st_size > MAX_PICTURE_BYTES:
            raise _not_usable(picture, _("It is larger than {limit}.", limit=format_size(MAX_PICTURE_BYTES)))
        target = self.folder / "picture.png"
        task = {"source": str(picture), "target": str(target), "max_pixels": MAX_PIXELS}
        for failure in self._run(StageId.PICTURE, task, self.seconds).failures:
            if failure.cause != Cause.BAD_INPUT:
                return None
            if failure.error:
                limit = MAX_PIXELS // 1_000_000
                why = _("It has {size} pixels, and the limit is {limit} megapixels.", size=failure.error, limit=limit)
                raise _not_usable(picture, why)
            raise _not_usable(picture, _("It is damaged, or no PNG, JPEG, BMP, TIFF, WebP or GIF picture."))
        return target

    def read(
        self, needs: Needs, device: str, pictures: Sequence[Path], drawn: Path | None = None
    ) -> tuple[dict[Path, Page], StageFailure | None]:
        """`drawn` is the one among `pictures` that gets its boxes. Of one that comes twice, the later time counts."""
        listed = [(str(path), str(self.folder / "drawn.png") if path == drawn else None) for path in pictures]
        task = {"check": needs.recipe.check, "device": device, "pictures": listed}
        # The probe has another working folder, from which a relative path would lead nowhere.
        cache = {name: str(own_cache(needs)) for name in filter(None, [needs.cache_variable]) if os.environ.get(name)}
        runner = self._run(StageId.READ, task, self.seconds * (4 if needs.goal.must_be_chosen else 1), cache)
        facts = runner.facts[0, StageId.READ]
        pages = {p: Page(tuple(page["lines"]), page["seconds"]) for p in pictures if (page := facts.get(str(p)))}
        return pages, next((failure for failure in runner.failures if not failure.warning), None)

    def work(self, check: str, device: str) -> tuple[float | None, StageFailure | None]:
        """For a toolkit that is proven without pictures. No seconds, and no failure: it could not be tried."""
        runner = self._run(StageId.WORK, {"check": check, "device": device}, self.seconds)
        return runner.facts[0, StageId.WORK].get("seconds"), next((f for f in runner.failures if not f.warning), None)

    def keep_drawn(self, page: Page) -> Reading:
        """Only the last is kept, since it may be private."""
        kept = folders.home() / "last-picture.png"
        kept.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(self.folder / "drawn.png", kept)
        return Reading(page.lines, kept)

    def _run(self, stage: StageId, task: object, seconds: float, more: Variables | None = None) -> StageRunner:
        variables = {
            **(more or {}),
            **({} if self.gpu is None else only_card(self.gpu)),
            "PADDLE_WIZARD_TASK": json.dumps(task),
            # As in the user's own program. With it, a missing model would be tried for at length.
            "PADDLE_PDX_DISABLE_MODEL_SOURCE_CHECK": os.environ.get("PADDLE_PDX_DISABLE_MODEL_SOURCE_CHECK"),
        }
        runner = StageRunner(self.environment, "auto", variables, seconds, self.monitor)
        runner.run([stage])
        return runner


def known_lines() -> list[str]:
    return resource("ocr/sample.txt").read_text(encoding="utf-8").splitlines()


def is_the_known_text(lines: Sequence[str]) -> bool:
    """Spaces, letter case and the order of the lines do not count: sound models differ in those."""
    read = _letters("".join(lines))
    known = [_letters(line) for line in known_lines()]
    blocks = (SequenceMatcher(None, line, read, autojunk=False).get_matching_blocks() for line in known)
    found = sum(block.size for each in blocks for block in each)
    # A line can borrow letters from the other lines, so the page's letters are counted as a whole too.
    found = min(found, (Counter(read) & Counter("".join(known))).total())
    return max(len("".join(known)), len(read)) - found <= MAX_WRONG_LETTERS


def _letters(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())


def _not_usable(picture: Path, why: Message) -> BadInput:
    fix = _("Save it as a PNG or JPEG of ordinary size, and try again.")
    return BadInput(Cause.BAD_INPUT, _("{name} cannot be read as a picture.", name=picture.name), why, fix)
