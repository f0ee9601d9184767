"""Turns what uv printed into a failure that a user can act on."""

import contextlib
import re
from typing import Literal

from packaging.requirements import InvalidRequirement, Requirement

from paddle_wizard.model.advice import Fix
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.errors import Blocked, Failure
from paddle_wizard.model.text import _, hide_credentials
from paddle_wizard.net.download_errors import CorruptDownload, NetworkError
from paddle_wizard.system.disk import disk_full, permission_denied

_TITLE = _("The packages cannot be installed as asked.")
# A requirement in uv's prose, with its extras and marker. Before a verb, it would name the releases that were tried.
_DEMAND = (
    r"(?:depends? on|require|and|,) NAME(?:\[\S*\])?(?:\{[^}]*\})?([<>=]\S*?)?"
    r"(?=[,.]?\s(?!ha[sv]|depend|cannot|require|is |are ))"
)


class Unsolvable(Blocked):
    """No set of wheels meets the requirements."""

    output = ""  # all that uv said

    def mentions(self, name: str) -> bool:
        return bool(re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w-]|\.\w)", self.output.partition("hint:")[0]))

    def lacking_wheels(self) -> list[Requirement]:
        """What was required of each package that uv found no wheel of."""
        names = re.findall(r"(?<![\w.-])([\w.-]+)\S* ha(?:s|ve) no (?:usable )?wheels", self.output)
        found = []
        for name in dict.fromkeys([*names, *re.findall(r"Wheels are required for `([\w.-]+)`", self.output)]):
            for versions in re.findall(_DEMAND.replace("NAME", re.escape(name)), self.output + "\n"):
                with contextlib.suppress(InvalidRequirement):
                    found.append(Requirement(name + versions))
        return found


def explain_uv(output: str) -> Failure:
    evidence = tuple(line.strip() for line in hide_credentials(output).splitlines() if line.strip())[-12:]
    url = re.search(r"(?:https?|file)://[^\s`)]+", output)

    # Windows translates its messages, so the numbers are what counts.
    if re.search(r"os error (28|112|122)\)", output):
        return disk_full(evidence)
    # Before the damaged files, since uv reports these as a failure to read the wheel.
    if url and re.search("too many redirects|error following redirect", output):
        return NetworkError(url[0], "redirects", "\n".join(evidence))
    if url and re.search("Unsupported `Content-Type`|Received some unexpected (HTML|JSON)", output):
        return NetworkError(url[0], "login-page", "\n".join(evidence))
    damaged = r"invalid package format|Bad CRC|Hash mismatch|Failed to (extract|unzip|read from zip)|central directory"
    if re.search(rf"{damaged}|[Ii]nvalid zip|wheel is invalid|metadata .*(does not match|invalid)", output):
        name = re.search(r"[\w.+-]+\.whl|[\w.-]+==[\w.+]+", output)
        why = _("It is cut short, damaged, or not a wheel at all.")
        return CorruptDownload(name[0] if name else "?", why, evidence=evidence)
    if status := re.search(
        r"HTTP status \w+ error \((\d{3})|could not be queried.*?\(?(40[13])|returned a (40[13])", output
    ):
        code = int(next(filter(None, status.groups())))
        return NetworkError(url[0] if url else "", code, "\n".join(evidence), retry=code == 429 or code >= 500)
    if url and re.search(r"Failed to (fetch|download)|error sending request|Request failed", output):
        kind: Literal["tls", "proxy", "cut", "connect"] = "connect"
        if re.search("certificate|InvalidContentType", output):
            kind = "tls"
        elif re.search("tunnel|proxy", output, re.IGNORECASE):
            kind = "proxy"
        elif re.search("response body|end of file|[Cc]onnection (reset|closed)|os error 10054", output):
            kind = "cut"
        return NetworkError(url[0], kind, "\n".join(evidence), retry=kind == "cut")
    if "No solution found" in output:
        error = _unsolvable(output, evidence)
        error.output = output
        return error
    if re.search(r"os error (1|5|13|30|32)\)", output):
        return permission_denied(evidence)
    return Failure(
        Cause.INSTALL_FAILED,
        _("The package installer, uv, stopped with an error."),
        _("The wizard does not recognise this error. uv's own words are in the details."),
        _("Try again. If it happens again, ask for help and attach the log file."),
        evidence=evidence,
    )


def _unsolvable(output: str, evidence: tuple[str, ...]) -> Unsolvable:
    if match := re.search(r"Wheels are required for `([^`]+)`", output):
        return Unsolvable(
            Cause.BUILD_TOOLS_MISSING,
            _TITLE,
            _("{package} has no wheel for this Python and system.", package=match[1]),
            Fix(_("Choose another Python, or leave out what needs it."), option="--python VERSION"),
            evidence=evidence,
        )
    if match := re.search(r"([\w.-]+)\S* ha(?:s|ve) no wheels with a matching", output):
        return Unsolvable(
            Cause.NO_WHEEL_FOR_PYTHON,
            _TITLE,
            _("{package} has no wheel for this Python and system.", package=match[1]),
            Fix(_("Choose another Python, or leave out what needs it."), option="--python VERSION"),
            evidence=evidence,
        )
    if match := re.search(
        r"([\w.-]+) was not found in the (?:package registry|cache|provided)|there (?:is|are) no versions? of (\S+)",
        output,
    ):
        return not_on_index(match[1] or match[2], evidence)
    return Unsolvable(
        Cause.DEPENDENCY_CONFLICT,
        _TITLE,
        _("No set of versions on the index meets all of their requirements."),
        _("Leave out an extra package or its version limit, or choose a new environment."),
        evidence=evidence,
    )


def not_on_index(package: str, evidence: tuple[str, ...] = ()) -> Unsolvable:
    why = _("The package index does not have {package}.", package=package)
    fix = Fix(_("Check the spelling, or choose another source."), option="--index-url URL")
    return Unsolvable(Cause.VERSION_NOT_ON_INDEX, _TITLE, why, fix, evidence=evidence)
