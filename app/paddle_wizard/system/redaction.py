"""Takes names and secrets out of text that may be shared. Every repeat is bounded, so time is linear."""

import contextlib
import json
import os
import platform
import re
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from urllib.parse import quote, unquote

from paddle_wizard.model.addresses import AT
from paddle_wizard.model.text import hide_credentials

SECRET = "****"

_MOST_HOSTS = 100
_USER_VARIABLES = ("USER", "USERNAME", "LOGNAME", "SUDO_USER")
_HOST_VARIABLES = ("HOSTNAME", "COMPUTERNAME", "USERDOMAIN", "USERDNSDOMAIN")
_SECRET_VARIABLE = re.compile(
    r"TOKEN|SECRET|PASS(WORD|WD|PHRASE|$)|CREDENTIAL|KEY(_ID)?$|AUTH(ORIZATION)?$|COOKIE|_[AS]K$"
)
_ADDRESS_VARIABLE = re.compile("INDEX|PROXY|MIRROR|_URL", re.IGNORECASE)
# As words these identify nobody, and a report needs them. In a home path they go like any other name.
_COMMON_WORDS = {
    *("root", "user", "admin", "administrator", "localhost", "host", "home", "test", "dev", "app", "env", "pc"),
    *("windows", "linux", "ubuntu", "debian", "nvidia", "cuda", "gpu", "cpu", "paddle", "python", "conda"),
}
_PUBLIC_HOST = re.compile(
    r"(.*\.)?((python|pytorch)\.org|paddlepaddle\.org\.cn|astral\.sh|aka\.ms"
    r"|modelscope\.cn|(github|nvidia|microsoft|npmmirror)\.com)|paddle[\w.-]*\.bcebos\.com|localhost|127\.0\.0\.1"
    r"|(mirrors?|pypi)\.([\w.]+\.edu\.cn|(aliyun|cloud\.tencent|huaweicloud|baidu)\.com)"
)
_USER_INFO = re.compile(r"(?<=://)[^\s]{1,2000}@")
_ADDRESS = re.compile(r"://(\*{4}@)?(?P<host>[\w.-]{1,253}|\[[\w:]{2,45}\])(?P<rest>[^\s'\"`<>)\]]{0,4000})")
_OPAQUE_PART = re.compile(r"(?<=/t/)[^/]{1,200}|(?<=/)(?=[\w-]{0,200}\d)[\w-]{20,200}(?=/|$)|(?<=[?#])(?!sha256=).*")
_SLASH = r"(?:\\{1,4}|/{1,2})"
# As a shell, or a printed dictionary, gives a variable its value.
_GIVEN = r"""(?:=['"]?|['"]: ['"])"""
_KINDS = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in (
        (r"\b(Bearer|Basic) (?=[\w+/=.~-]{0,200}[\d=])[\w+/=.~-]{8,4000}", rf"\1 {SECRET}"),
        (
            r"((?:token|secret|passw(?:or)?d|passphrase|(?:api|access|secret|private)[_-]?key(?:_id)?|authorization"
            r"|credentials?|cookie)['\"]?[ \t]{0,4}[=:][ \t]{0,4})"
            r"('[^'\n]{1,4000}'|\"[^\"\n]{1,4000}\"|(?:bearer |basic |token )?\S{1,4000})",
            rf"\1{SECRET}",
        ),
        (r"(--[\w-]{0,30}(?:token|secret|password|key)['\",]{0,2} ['\"]?)[^\s'\"]{1,4000}", rf"\1{SECRET}"),
        (r"\b(?:gh[pousr]_|github_pat_|glpat-|hf_|sk-|pypi-|xox[abprs]-|AKIA|eyJ)(?=[\w-]{16})[\w.-]{16,4000}", SECRET),
        (r"(with url: [^\s?]{0,2000}\?)\S+", rf"\1{SECRET}"),
        (r"\b(GPU|MIG)-[0-9a-f]{8}[0-9a-f-]{0,28}", r"\1-<serial>"),
        (r"(serial(?:[ _]?(?:number|no))?['\"]?[ \t]{0,60}[=:][ \t'\"]{0,4})[\w-]{6,40}", r"\1<serial>"),
        # A Windows user name may hold spaces, so it runs to the next slash if there is one.
        (rf"([\\/]Users{_SLASH})(?:[^\\/'\"\n:;,<>]{{1,40}}(?=[\\/])|[^\\/\s'\":;,<>]{{1,64}})", r"\1<user>"),
        (r"(/(?:home\d?|media)/)[^\\/\s'\":;,<>]{1,64}", r"\1<user>"),
        (r"(?<![\w:\\.>])(\\{2,4})[\w.-]{2,64}(?=\\{1,2}[\w$])", r"\1<host>"),
        (r"(?<![\w.+*-])[\w.+-]{1,64}@(?!glibc|cxxabi|lib)[a-z][\w-]{0,63}(\.[\w-]{1,63}){0,6}", "<user>@<host>"),
        (rf"\b((?:user(?:name|domain)?|logname){_GIVEN})[^\s'\",<]{{1,64}}", r"\1<user>"),
        (rf"\b((?:host|computer)name(?:{_GIVEN}|: ))[^\s'\",<]{{1,253}}", r"\1<host>"),
    )
]


class Redactor:
    """Knows this computer's own names and secrets, and recognises those of others by their form."""

    def __init__(self, variables: Mapping[str, str] = os.environ) -> None:
        homes = {variables.get(name, "").rstrip("\\/") for name in ("HOME", "USERPROFILE")}
        users = {variables.get(name, "") for name in _USER_VARIABLES} | {_account_name()}
        users |= {re.split(r"[\\/]", home)[-1] for home in homes}
        node = platform.node() if sys.platform != "win32" else ""
        hosts = {node, *(variables.get(name, "") for name in _HOST_VARIABLES)}
        secrets = {value for name, value in variables.items() if _SECRET_VARIABLE.search(name.upper())}
        # As a whole, since nothing tells where the password of a mistyped address starts.
        addresses = (value for name, value in variables.items() if _ADDRESS_VARIABLE.search(name))
        secrets |= {address for address in addresses if re.search(AT, address) and not _USER_INFO.search(address)}
        for value in variables.values():
            hosts |= _private_hosts(value)
            secrets |= {unquote(found.rstrip("@").rpartition(":")[2]) for found in _USER_INFO.findall(value)}
        self._secrets = _any_of(secret for secret in secrets if len(secret) >= 6)
        self._homes = _any_of((home for home in homes if len(home) > 3), before=r"(?<![\w.-])", after=r"(?![\w-])")
        self._users = _names(users | {part for user in users for part in user.split()})
        self._host_names = hosts | {host.partition(".")[0] for host in (node, variables.get("HOSTNAME", ""))}
        self._hosts = _names(self._host_names)

    def learn(self, text: str) -> None:
        """A host that an address gives away is often named again without it, and in another text."""
        if len(self._host_names) < _MOST_HOSTS and (new := _private_hosts(text) - self._host_names):
            self._host_names.update(sorted(new)[:_MOST_HOSTS])
            self._hosts = _names(self._host_names)

    def __call__(self, text: str) -> str:
        self.learn(text)
        text = _USER_INFO.sub(f"{SECRET}@", hide_credentials(self._secrets.sub(SECRET, text)))
        text = self._homes.sub("~", _ADDRESS.sub(_address, text))
        for pattern, replacement in _KINDS:
            text = pattern.sub(replacement, text)
        return self._users.sub("<user>", self._hosts.sub("<host>", text))


def _address(match: re.Match[str]) -> str:
    start, rest = f"://{match[1] or ''}", _OPAQUE_PART.sub(SECRET, match["rest"])
    if _PUBLIC_HOST.fullmatch(match["host"].lower()):
        return f"{start}{match['host']}{rest}"
    # A private index may keep its token anywhere in the path.
    filename = rest.partition("?")[0].rpartition("/")[2]
    return f"{start}<host>/{filename if filename.endswith('.whl') else ''}"


def _private_hosts(text: str) -> set[str]:
    hosts = {match["host"].lower() for match in _ADDRESS.finditer(_USER_INFO.sub("", text))}
    return {host for host in hosts if "." in host.strip(".") and not _PUBLIC_HOST.fullmatch(host)}


def _account_name() -> str:
    if sys.platform != "win32":
        import pwd

        with contextlib.suppress(KeyError):
            return pwd.getpwuid(os.getuid()).pw_name
    with contextlib.suppress(RuntimeError):
        return Path.home().name
    return ""


def _names(names: Iterable[str]) -> re.Pattern[str]:
    """A short name counts only as a whole word, or "li" would take a bite out of "linux"."""
    telling = [name for name in names if len(name) > 1 and name.lower() not in _COMMON_WORDS]
    short = [name for name in telling if len(name) < 6 and name.isascii()]
    words = _any_of(short, before=r"(?<![a-z0-9<])(?<!\d\.)", after=r"(?![a-z0-9])(?!\.\d)")
    return re.compile(f"{_any_of(set(telling) - set(short)).pattern}|{words.pattern}", re.IGNORECASE)


def _any_of(texts: Iterable[str], before: str = "", after: str = "") -> re.Pattern[str]:
    """Each text, also as JSON, repr() and addresses spell it."""
    spellings = {
        spelling
        for text in texts
        for spelling in (
            text,
            json.dumps(text)[1:-1],
            repr(text)[1:-1],
            quote(text, errors="replace"),
            text.replace("\\", "/"),
        )
    }
    choices = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
    return re.compile(f"{before}(?:{choices}){after}" if choices else r"\A(?!)", re.IGNORECASE)
