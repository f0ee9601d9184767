import html
import json
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paddle_wizard.net.listing import Link, parse_listing

PAGE = "https://index.test/simple/paddle/"
WHEEL = "paddlepaddle_gpu-3.4.0.post20260612+99af9-cp312-cp312-linux_x86_64.whl"

files = st.lists(
    st.tuples(
        st.text("abz019_-+ &中", min_size=1, max_size=12).map("{}.whl".format),
        st.none() | st.binary(min_size=32, max_size=32).map(bytes.hex),
        st.integers(0, 2**40),
    ),
    max_size=4,
)
anchors = st.sampled_from(['<a href="{}">x</a><br>', "<A class=f HREF='{}'>x</A>\r\n", "<li><a\nhref={} >x"])


@given(files, anchors)
def test_html_gives_each_link_however_it_is_quoted(listed, anchor):
    targets = [f"../../f/{quote(name)}" + (f"#sha256={digest.upper()}" if digest else "") for name, digest, _ in listed]
    page = "<!DOCTYPE html><body>" + "".join(anchor.format(html.escape(target)) for target in targets)
    expected = [Link(name, f"https://index.test/f/{quote(name)}", digest) for name, digest, _ in listed]
    assert parse_listing(page, PAGE) == expected


@given(files)
def test_json_gives_sizes_too(listed):
    entries = [
        {"url": quote(name), "size": size, "hashes": {"sha256": digest} if digest else {}}
        for name, digest, size in listed
    ]
    expected = [Link(name, PAGE + quote(name), digest, size) for name, digest, size in listed]
    assert parse_listing(json.dumps({"files": entries}), PAGE) == expected


@pytest.mark.parametrize("written", [WHEEL, quote(WHEEL), f"{WHEEL}?token=a&amp;b=c", f"{WHEEL}#md5=00"])
def test_paddle_s_bare_links_to_another_host(written):
    (link,) = parse_listing(f'<a href="//files.test/stable/cu130/{written}">wrong text</a>', PAGE)
    assert (link.filename, link.sha256, link.size) == (WHEEL, None, None)
    assert link.url.startswith("https://files.test/stable/cu130/")


def test_a_base_tag_moves_relative_links():
    (link,) = parse_listing('<base href="https://files.test/x/"><a href="a.whl">', PAGE)
    assert link.url == "https://files.test/x/a.whl"


@pytest.mark.parametrize("page", ["", "<html></html>", "{}", '{"files": 3}', '<a href="file:///a.whl">', "<a href>"])
def test_a_page_with_nothing_usable_is_empty(page):
    assert parse_listing(page, PAGE) == []


scraps = [
    "<a ",
    "<base ",
    "href=",
    '"',
    ">",
    "<![",
    "<!--",
    "http://",
    "[",
    "%2F",
    "%5C",
    "\\",
    "a.whl",
    "#sha256=",
    "&#",
]
junk = st.lists(st.sampled_from(scraps) | st.text(max_size=3)).map("".join)
anything = st.none() | st.booleans() | st.integers() | junk | st.dictionaries(st.just("sha256"), junk)
odd_json = st.lists(st.dictionaries(st.sampled_from(["url", "hashes", "size"]), anything), max_size=3)


@given(junk | junk.map('<a href="{}">'.format) | odd_json.map(lambda entries: json.dumps({"files": entries})))
def test_any_page_gives_only_web_links_with_plain_file_names(page):
    for link in parse_listing(page, PAGE):
        assert link.url.lower().startswith(("http:", "https:"))
        assert not {"/", "\\"} & set(link.filename)
        assert link.sha256 is None or len(bytes.fromhex(link.sha256)) == 32
        assert link.size is None or link.size >= 0
