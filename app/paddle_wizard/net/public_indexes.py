"""Tells the indexes that hold the same packages as the default one from those that may hold a company's own."""

import re

from paddle_wizard.model.resources import load_data
from paddle_wizard.model.sources import Sources
from paddle_wizard.system.uv import default_index

# Well-known mirrors that the wizard does not switch to by itself.
_WELL_KNOWN = re.compile(
    r"(pypi\.((tuna\.tsinghua|mirrors\.ustc)\.edu\.cn|douban(io)?\.com)"
    r"|(mirrors?|repo)\.((baidu|huaweicloud|tencent|163)\.com|(nju|sjtu|zju|pku|cernet)\.edu\.cn))"
    r"(/repository)?(/pypi)?(/web)?/simple"
)
# Open to all, and common as extra indexes. Some are gone, or refuse a request for a package that they lack.
_OF_VENDORS = re.compile(r"(download\.pytorch\.org|pypi(\.ngc)?\.nvidia\.com|www\.paddlepaddle\.org\.cn)(/|$)")


def is_public(index: str) -> bool:
    """An address with a login never is."""
    place = _without_scheme(index)
    if _WELL_KNOWN.fullmatch(place) or place in map(_without_scheme, load_data("sources", Sources).mirrors):
        return True
    return f"https://{place}" == default_index()


def is_paddles(address: str) -> bool:
    return bool(re.match(r"(www\.)?paddlepaddle\.org\.cn/(whl|packages/stable)(/|$)", _without_scheme(address)))


def may_hold_own_packages(index: str) -> bool:
    return not (is_public(index) or _OF_VENDORS.match(_without_scheme(index)))


def _without_scheme(url: str) -> str:
    return url.partition("://")[2].lower()
