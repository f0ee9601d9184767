"""Runs one command and reports how it ended."""

import contextlib
import logging
from collections.abc import Sequence

from paddle_wizard import __version__
from paddle_wizard.cli import as_json
from paddle_wizard.cli.advisor import Advisor
from paddle_wizard.cli.arguments import Commands, common_options
from paddle_wizard.cli.commands import installing, storage, survey, troubleshooting, verifying
from paddle_wizard.cli.console import Console
from paddle_wizard.cli.reply import CommandContext, OpenWindow, Reply, outcome_reply
from paddle_wizard.explain.failures import outcome_of
from paddle_wizard.model.text import LANGUAGES, set_language
from paddle_wizard.system.command_line import masked_arguments
from paddle_wizard.system.language import system_language
from paddle_wizard.system.log import start_log
from paddle_wizard.system.settings import load_settings

log = logging.getLogger(__name__)

_ONLY_READING = ("explain", "plan", "inspect")


def run(argv: Sequence[str], open_window: OpenWindow) -> int:
    common = common_options(argv)
    log_file = start_log()
    set_language(next(name for name in (common.lang, load_settings().language, system_language()) if name in LANGUAGES))
    commands = all_commands()
    console = Console(Advisor(commands), as_json=common.json)
    context = CommandContext(console, log_file, open_window)
    log.info("paddle-wizard %s arguments: %s", __version__, masked_arguments(argv))
    with console.cancel_on_signals():
        try:
            options = commands.parse(argv)
            console.advisor = Advisor(commands, options)
            with console.interrupt_on_signals() if options.command in _ONLY_READING else contextlib.nullcontext():
                reply: Reply = options.run(options, context)
        except (Exception, KeyboardInterrupt) as error:
            reply = outcome_reply(outcome_of(error), context)
        if common.json:
            console.result([as_json.dumps(as_json.with_notices(reply.json, console.monitor.notices), console.advisor)])
        else:
            show = console.error if reply.is_error else console.result
            show([*console.new_notices(), *reply.lines])
    return reply.exit_code


def all_commands() -> Commands:
    commands = Commands()
    for module in (installing, survey, verifying, troubleshooting, storage):
        module.register(commands)
    return commands
