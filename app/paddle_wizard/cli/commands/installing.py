"""The commands that install: `install`, and `gui` with its fall back to the terminal."""

import contextlib
import importlib
from typing import TYPE_CHECKING

from paddle_wizard.cli import as_text
from paddle_wizard.cli.arguments import Commands, Options, path_argument
from paddle_wizard.cli.commands.options import (
    add_choices,
    add_sources,
    add_timeout,
    add_yes,
    choices_from,
    sources_from,
)
from paddle_wizard.cli.reply import CommandContext, Reply, outcome_reply
from paddle_wizard.model.errors import Blocked, Cancelled
from paddle_wizard.model.text import _
from paddle_wizard.system.folders import suggested_environment

if TYPE_CHECKING:
    from paddle_wizard.install.request import Proposal, Request


def register(commands: Commands) -> None:
    gui = commands.add("gui", _("open the window (the default)"), _gui)
    install = commands.add("install", _("install Paddle into an environment and test it"), _install)
    for parser in (gui, install):
        explanation = _("a new folder, or an existing venv or conda environment")
        parser.option("--env", explanation, type=path_argument, required=parser is install, metavar="DIR")
        explanation = _("an offline bundle to install from, with no network")
        parser.option("--bundle", explanation, type=path_argument, metavar="PATH")
        for add in (add_choices, add_sources, add_yes, add_timeout):
            add(parser)


def _request(options: Options) -> "Request":
    from paddle_wizard.install.request import Request

    environment = options.env or suggested_environment()
    choices, sources = choices_from(options), sources_from(options)
    return Request(environment, choices, sources, options.machine, options.timeout, bundle=options.bundle)


def _install(options: Options, context: CommandContext) -> Reply:
    from paddle_wizard.install.install_job import install

    console = context.console

    def confirm(proposal: "Proposal") -> None:
        console.info(as_text.review_lines(proposal))
        if options.yes and proposal.needs_consent:
            raise proposal.unaccepted()
        if not options.yes:
            console.confirm(_("Install?"), default=not proposal.needs_consent)

    return outcome_reply(install(_request(options), console.monitor, confirm), context)


def _gui(options: Options, context: CommandContext) -> Reply:
    from paddle_wizard.system import background
    from paddle_wizard.system.window_support import why_no_window

    console = context.console
    trial = background.start(lambda: why_no_window(console.monitor))
    # The engine is needed either way, and loads while the display is being tried.
    importlib.import_module("paddle_wizard.install.install_job")
    with contextlib.suppress(ImportError):
        importlib.import_module("shiboken6")  # The half of PySide that loads nothing of Qt, and so cannot abort.
    request, problem = _request(options), trial.result()
    if problem is None:
        return outcome_reply(context.open_window(request, context.log_file), context)
    diagnosis = problem.diagnosis
    console.error([*as_text.diagnosis_lines(diagnosis), ""])
    answer = options.yes or console.ask(_("Go through the same steps in this terminal instead?"), default=True)
    if answer is None:
        in_terminal = _("Take the same steps in the terminal: paddle-wizard install --env FOLDER")
        raise Blocked(diagnosis.cause, diagnosis.title, diagnosis.why, in_terminal, *diagnosis.fixes)
    if not answer:
        raise Cancelled
    return _install(options, context)
