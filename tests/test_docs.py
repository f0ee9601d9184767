import re

import pytest

from paddle_wizard.cli.main import all_commands
from tests.tools.reference_pages import DOCS, PAGES


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_generated_page_is_up_to_date(page):
    assert page.read_text(encoding="utf-8") == PAGES[page](), "run: python -m tests.tools.reference_pages"


@pytest.mark.parametrize("page", [*DOCS.glob("*.md"), *DOCS.parent.glob("README*.md")], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, _hash, anchor in re.findall(r"\]\((?!http)([^)#]*)(#([^)]*))?\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_every_command_and_option_is_documented(capsys):
    def help_for(*command):
        with pytest.raises(SystemExit):
            all_commands().parse([*command, "--help"])
        return capsys.readouterr().out

    manual = (DOCS / "command-line.md").read_text(encoding="utf-8")
    commands = set(re.findall(r"(?m)^    ([a-z]+)\b", help_for()))
    options = {option for command in commands for option in re.findall(r"(?m)^  (--[a-z-]+)", help_for(command))}
    assert len(commands) > 10
    assert len(options) > 20
    # A command counts only in its usage line, and an option only as a whole word.
    assert commands == set(re.findall(r"(?m)^paddle-wizard (?: .* the same as: )?([a-z]+)", manual))
    assert options - set(re.findall(r"--[a-z-]+", manual)) == set()
