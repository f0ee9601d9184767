"""In the window, advice is a button or a box for copying, and never an option."""

import re

import polib
import pytest
from PySide6.QtWidgets import QDialog, QLineEdit, QToolButton

from paddle_wizard.explain.rulebook import all_rules
from paddle_wizard.gui import advice_view
from paddle_wizard.gui.dialogs.doctor_dialog import DoctorDialog
from paddle_wizard.gui.translation import switch_language
from paddle_wizard.gui.widgets import Column
from paddle_wizard.model.advice import Action, Fix, Task
from paddle_wizard.model.resources import resource
from paddle_wizard.model.text import LANGUAGES, Message
from tests.gui.driving import button_named, press_main, settle, shown_text
from tests.helpers.machines import GTX_1080, RTX_3060, RTX_5070, saved
from tests.tools.translations import message_calls

OPTION_OR_COMMAND = re.compile(r"(?<![\w-])(--[a-z]|-[a-zA-Z]\b)|paddle-wizard [a-z]", re.ASCII)
# Their text is about options, and is printed before any window opens.
ONLY_IN_THE_TERMINAL = ("cli/", "planning/choices.py")


def options_in(text):
    return [line for line in text.splitlines() if OPTION_OR_COMMAND.search(line)]


def test_no_text_that_can_reach_the_window_holds_an_option():
    files = {}
    for file, call in message_calls():
        files.setdefault(call.args[0].value, []).append(file)
    entries = [
        entry
        for entry in polib.pofile(str(resource("locale/zh_CN.po")))
        if not all(file.startswith(ONLY_IN_THE_TERMINAL) for file in files.get(entry.msgid, ["a data file"]))
    ]
    assert len(entries) > 1000
    assert options_in("\n".join(f"{entry.msgid}\n{entry.msgstr}" for entry in entries)) == []


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_rule_is_shown_with_its_options_only_in_boxes(qtbot, language):
    switch_language(language)
    qtbot.addWidget(view := Column(*advice_view.explained([rule.diagnosis({}, ()) for rule in all_rules()], None)))
    view.show()
    assert options_in(shown_text(view)) == []
    assert "--gpus all" in [box.text() for box in view.findChildren(QLineEdit) if box.isReadOnly()]


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize(
    ("system", "gpus", "choices"),
    [
        ("linux", [RTX_5070], {"variant": "cu118"}),
        ("linux", [("Tesla K80", "3.7")], {}),
        ("linux", [RTX_5070, GTX_1080], {}),
        ("linux", [("NVIDIA Graphics Device", None)], {"extras": ["paddlenlp"]}),
        ("linux", [RTX_3060], {"python": "3.6"}),
        ("windows", [RTX_3060], {}),
    ],
)
def test_no_page_shows_an_option(window, tmp_path, serve, language, system, gpus, choices):
    switch_language(language)
    settle(wizard := window(serve(), profile=saved(tmp_path, system, *gpus), **choices))
    for _page in range(2):
        for fold in wizard.findChildren(QToolButton):
            fold.setChecked(True)
        assert options_in(shown_text(wizard)) == []
        if wizard.currentPage().isComplete():
            press_main(wizard), settle(wizard)


def test_the_button_of_a_fix_plans_the_build_that_it_names(window, tmp_path):
    settle(wizard := window(profile=saved(tmp_path, "linux", RTX_5070), variant="cu118"))
    button_named(wizard, "Plan it that way").click()
    settle(wizard)
    assert wizard.state.plan.selection.build.variant == "cu129"


@pytest.mark.parametrize("task", sorted(set(Task) - {Task.INSTALL}), ids=str)
def test_every_other_button_opens_its_task_even_from_a_dialog(window, task):
    settle(wizard := window())
    wizard.tasks.explain()
    first = wizard.findChild(QDialog)
    first.answer.fill([advice_view.advice(Fix(Message("Do it."), task))])
    settle(wizard)
    button_named(first.answer, str(Action(task).button)).click()

    (opened,) = (dialog for dialog in wizard.findChildren(QDialog) if dialog.isVisible())
    assert opened is not first
    assert isinstance(opened, DoctorDialog) == (
        task in (Task.CHECK, Task.REPAIR, Task.TEST, Task.PLACE_CUDNN, Task.GET_MODELS)
    )
