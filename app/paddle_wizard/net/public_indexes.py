"""Tells the indexes that hold the same packages as the default one from those that may hold a company's own."""

import re

from paddle_wizard.model.resources import load_data
from paddle_wizard.model.sources import Sources

# Well-known mirrors that the wizard does not switch to by itself.
_WELL_KNOWN = re.compile(
    r"(pypi\.((tuna\.tsinghua|mirrors\.ustc)\.edu\.cn|douban(io)?\.com)"
    r"|(mirrors?|repo)\.((baidu|huaweicloud|tencent|163)\.com|(nju|sjtu|zju|pku|cernet)\.edu\.cn))"
    r"(/repository)?(/pypi)?(/web)?/simple"
)


def is_public(index: str) -> bool:
    """An address with a login never is."""
    place = _without_scheme(index)
    return bool(_WELL_KNOWN.fullmatch(place)) or place in map(_without_scheme, load_data("sources", Sources).mirrors)


def _without_scheme(url: str) -> str:
    return url.partition("://")[2].lower()
