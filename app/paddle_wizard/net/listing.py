"""Reads a project's page on a package index, in HTML or JSON. Paddle's pages need lenient reading."""

import contextlib
import json
import re
from datetime import date
from html.parser import HTMLParser
from typing import Any
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

from msgspec import Struct

from paddle_wizard.model.addresses import local_path
from paddle_wizard.net.download_errors import NetworkError
from paddle_wizard.net.http import Http
from paddle_wizard.net.limits import MAX_PAGE_BYTES

_HEADERS = {"Accept": "application/vnd.pypi.simple.v1+json, text/html;q=0.5, */*;q=0.1", "Accept-Encoding": "gzip"}
_ARCHIVES = (".whl", ".tar.gz", ".tar.bz2", ".tgz", ".zip", ".egg")


class Link(Struct, frozen=True):
    filename: str
    url: str
    sha256: str | None = None
    size: int | None = None
    yanked: bool = False
    uploaded: date | None = None  # many mirrors do not say
    requires_python: str = ""


def list_files(http: Http, index: str, project: str) -> list[Link]:
    return _read_page(http, f"{index}/{project}/", project)


def list_links(http: Http, place: str) -> list[Link]:
    """Of pip's find-links: a page or a folder with the files of all projects."""
    if place.startswith("file:") and (folder := local_path(place)).is_dir():
        return [Link(path.name, path.as_uri()) for path in sorted(folder.glob("*")) if path.name.endswith(_ARCHIVES)]
    return _read_page(http, place, "directory listing")


def _read_page(http: Http, url: str, title: str) -> list[Link]:
    def fetch() -> list[Link]:
        response = http.get(url, _HEADERS)
        body = http.read(response, MAX_PAGE_BYTES)
        if len(body) > MAX_PAGE_BYTES:
            raise NetworkError(response.url, "too-large", f"more than {MAX_PAGE_BYTES} bytes")
        text = body.decode("utf-8-sig", "replace")
        links = parse_listing(text, response.url)
        if not any(link.filename.endswith(_ARCHIVES) for link in links) and not _is_empty_listing(text, title):
            raise NetworkError(url, "login-page")
        return links

    try:
        return http.with_retries(fetch)
    except NetworkError as error:
        if error.not_found:
            return []
        raise


def _is_empty_listing(text: str, project: str) -> bool:
    """As opposed to the page that a network or a single sign-on shows in its place."""
    if text.lstrip().startswith("{"):
        return '"files"' in text
    if re.search(r"""type=["']?password|http-equiv=["']?refresh""", text, re.IGNORECASE):
        return False
    words = re.sub(r"<[^<>]*>", "", text).strip().lower().replace("_", "-")
    if re.search(r"(sign|log).?(in|on)\b|登录|认证|location", words.replace(project, "")):
        return False
    return not words or any(sign in words for sign in (project, "links for", "index of", "not found", "404"))


def parse_listing(text: str, page_url: str) -> list[Link]:
    entries: list[dict[str, Any]] = []  # in the words of the JSON form
    if text.lstrip().startswith("{"):
        with contextlib.suppress(ValueError, KeyError, TypeError, AttributeError, RecursionError):
            for file in json.loads(text)["files"]:
                entries.append({**file, "url": str(file["url"]), "sha256": (file.get("hashes") or {}).get("sha256")})
    else:
        page = _Page()
        # Python's parser asserts on some malformed declarations.
        with contextlib.suppress(AssertionError):
            page.feed(text)
        with contextlib.suppress(ValueError):
            page_url = urljoin(page_url, page.base)
        entries = page.entries

    links = []
    for entry in entries:
        with contextlib.suppress(ValueError):
            url, fragment = urldefrag(urljoin(page_url, entry["url"].strip()))
            digest = str(entry.get("sha256") or fragment.partition("sha256=")[2]).lower()
            parts = urlsplit(url)
            # A web page has no business pointing at this computer's files.
            if parts.scheme in ("http", "https") or parts.scheme == urlsplit(page_url).scheme == "file":
                filename = re.split(r"[/\\]", unquote(parts.path))[-1]
                checked = digest if re.fullmatch("[0-9a-f]{64}", digest) else None
                size = size if type(size := entry.get("size")) is int and size >= 0 else None
                pythons = str(entry.get("requires-python") or "")
                links.append(Link(filename, url, checked, size, bool(entry.get("yanked")), _day(entry), pythons))
    return links


def _day(entry: dict[str, Any]) -> date | None:
    with contextlib.suppress(ValueError):
        return date.fromisoformat(str(entry.get("upload-time"))[:10])
    return None


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.base = ""
        self.entries: list[dict[str, Any]] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if href := dict(attrs).get("href"):
            if tag == "a":
                data = {name.removeprefix("data-"): value for name, value in attrs if name.startswith("data-")}
                self.entries.append({**data, "url": href, "yanked": "yanked" in data, "sha256": None})
            elif tag == "base":
                self.base = href
