"""Credentials in text that is known to be meant as an address, however badly it was typed."""

import re
from pathlib import Path
from urllib.parse import SplitResult, quote, urlsplit

MASK = "****"

# Also as a Chinese input method types them, and percent-encoded.
AT = "[@＠﹫]|%(?:25)?40"
COLON = "[:：﹕]|%(?:25)?3[Aa]"
_SCHEME = re.compile(r"\s*(?:(?:git\+)?https?|socks\w{0,2}|ftp|file)[:：]?[/／]+|", re.IGNORECASE)
_PATH = re.compile(r"""[\s"'“‘]*(?:/(?!/)|\\|(?:\.\.?|[~～]\w*|[a-z]:)[\\/]|file:///)""", re.IGNORECASE)
# A query, or a colon that starts no port, as in host:port:user:password.
_SECRET_END = re.compile(rf".*?([?？#&]|(?:{COLON})(?![0-9]{{1,5}}(?:[/\s]|$)))", re.DOTALL)
_TOKEN_IN_PATH = re.compile(r"(?<=/t/)[^/]+|(?<=/)(?=[\w-]*\d)[\w-]{20,}(?=/|$)")
_HOST_AND_PORT = re.compile(r"(?:[\w.-]+|\[[\w:.%]+\])(?::[0-9]*)?")
_HOST_AFTER_AT = re.compile(
    r"[@＠﹫](?:localhost|\[|[\w.-]+(?:\.[a-z]{2,}|:[0-9]+)|(?:[0-9]+\.){3}[0-9]+)(?![\w.-])", re.IGNORECASE
)


def starts_as_path(text: str) -> bool:
    return bool(_PATH.match(text))


def local_path(file_url: str) -> Path:
    from urllib.request import url2pathname  # Slow to load.

    parts = urlsplit(file_url)
    return Path(url2pathname(f"//{parts.netloc}{parts.path}" if parts.netloc else parts.path))


def scheme_of(text: str) -> str:
    """With its slashes, as it was typed. Empty if there is none."""
    return match[0] if (match := _SCHEME.match(text)) else ""


def without_credentials(address: str) -> str:
    """A password may hold any character, so all before the last @ counts as one."""
    if starts_as_path(address):
        return address
    scheme = scheme_of(address)
    *login, place = re.split(AT, address.removeprefix(scheme))
    start = place.find("]") + 1 if place.startswith("[") else 0  # The colons of IPv6 part nothing.
    if secret := _SECRET_END.match(place, start):
        place = place[: secret.end()] + MASK
    return scheme + (f"{MASK}@" if login else "") + _TOKEN_IN_PATH.sub(MASK, place)


def has_clear_host(parts: SplitResult) -> bool:
    """False if a password may have been taken for the host, which is then named in errors and looked up."""
    after_host = f"{parts.path}?{parts.query}#{parts.fragment}"
    return bool(_HOST_AND_PORT.fullmatch(parts.netloc.rpartition("@")[2])) and not _HOST_AFTER_AT.search(after_host)


def with_quoted_login(authority: str) -> str:
    """Percent-encoded, a login is read alike by uv, by requests, and by `hide_credentials`."""
    login, at, host = authority.rpartition("@")
    return quote(login, safe="%:") + at + host
