"""The parser that the commands register with."""

import argparse
import contextlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

from paddle_wizard import __version__
from paddle_wizard.model.advice import Fix
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.errors import BadInput
from paddle_wizard.model.text import LANGUAGES, Message, _
from paddle_wizard.system.command_line import masked_arguments
from paddle_wizard.system.folders import typed_path
from paddle_wizard.system.terminal import wizard_command

Options = argparse.Namespace

# Only these ever see a password. Whatever reads them shows them through `without_credentials`.
_ADDRESSES = ("index_url", "paddle_index", "python_mirror", "proxy", "models", "wheel")

# argparse's own words. It passes them through a function named _, but ships no translations.
_ARGPARSE_TEXT = {
    message.template: message
    for message in (
        _("usage: "),
        _("options"),
        _("positional arguments"),
        _("show this help message and exit"),
        _("argument %(argument_name)s: %(message)s"),
        _("the following arguments are required: %s"),
        _("expected one argument"),
        _("invalid choice: %(value)r (choose from %(choices)s)"),
        _("invalid %(type)s value: %(value)r"),
    )
}


class Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.options: list[argparse.Action] = []

    def error(self, message: str) -> NoReturn:
        raise _not_understood(Message("{text}", text=message), self.prog)

    def option(self, name: str, explanation: Message, *, short: str = "", **settings: Any) -> None:
        self.options.append(self.add_argument(name, *filter(None, [short]), help=str(explanation), **settings))


class Commands:
    def __init__(self) -> None:
        vars(argparse)["_"] = lambda text: str(_ARGPARSE_TEXT.get(text, text))
        description = _("Installs the right PaddlePaddle build for this computer and proves that it works.")
        # Without abbreviations, since a new option could make one that a script relies on ambiguous.
        self._parser = Parser(prog="paddle-wizard", description=str(description), allow_abbrev=False)
        self._parser.add_argument(
            "--version",
            action="version",
            help=str(_("show program's version number and exit")),
            version=f"paddle-wizard {__version__}",
        )
        self._commands = self._parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add(self, name: str, summary: Message, run: Callable[..., object]) -> Parser:
        parser: Parser = self._commands.add_parser(
            name, help=str(summary), description=str(summary), allow_abbrev=False
        )
        parser.option("--json", _("print one JSON object"), action="store_true")
        parser.option("--lang", _("the language of all text"), type=_language, choices=LANGUAGES)
        parser.set_defaults(run=run)
        return parser

    def parse(self, argv: Sequence[str]) -> Options:
        # argparse quotes what it refuses, so it meets the masked arguments first.
        masked = masked_arguments(argv)
        shown = self._parse(masked)
        if masked == list(argv):
            return shown
        with contextlib.suppress(BadInput):
            options = self._parse(argv)
            if all(name in _ADDRESSES or value == vars(shown).get(name) for name, value in vars(options).items()):
                return options
        hidden = " ".join(argument for argument in masked if argument not in argv)
        why = _("An address was given where none belongs: {arguments}", arguments=hidden)
        raise _not_understood(why, f"paddle-wizard {shown.command}")

    def arguments_for(self, command: str, values: Mapping[str, Any]) -> list[str]:
        """The reverse of `parse`. Values that the command has no option for are left out."""
        words = [command]
        for option in self._commands.choices[command].options:
            value = values.get(option.dest)
            if value is True:
                words += option.option_strings
            elif value is not None and value is not False and value != option.default:
                each = value if isinstance(value, list | tuple) else [value]
                words += [word for item in each for word in (*option.option_strings[:1], str(item))]
        return words

    def _parse(self, argv: Sequence[str]) -> Options:
        rest = _common_parser().parse_known_args(argv)[1]
        if rest and rest[0] in self._commands.choices:  # --json and --lang may come before the command
            place = argv.index(rest[0])
            argv = [rest[0], *argv[:place], *argv[place + 1 :]]
        elif not argv or (argv[0].startswith("-") and argv[0] not in ("-h", "--help", "--version")):
            argv = ["gui", *argv]
        options, unknown = self._parser.parse_known_args(argv)
        if unknown:  # Left to argparse, the advice would name the help that lacks the command's options.
            self._commands.choices[options.command].error(str(_("unrecognized arguments: %s")) % " ".join(unknown))
        return options


def _not_understood(why: Message, command: str) -> BadInput:
    fix = Fix(_("To see the options, run:"), command=wizard_command([*command.split()[1:], "--help"]))
    return BadInput(Cause.BAD_INPUT, _("The command was not understood."), why, fix)


def common_options(argv: Sequence[str]) -> Options:
    """--json and --lang alone: they decide how even a mistake in the other options is reported."""
    try:
        return _common_parser().parse_known_args(argv)[0]
    except BadInput:
        return Options(json="--json" in argv, lang=None)


def _common_parser() -> Parser:
    parser = Parser(prog="paddle-wizard", add_help=False, allow_abbrev=False)
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--lang", type=_language, nargs="?")
    return parser


def path_argument(text: str) -> Path:
    # An empty path would mean the current folder.
    if (path := typed_path(text)) is None:
        raise argparse.ArgumentTypeError(str(_("the path is empty")))
    return path


def environment_argument(text: str) -> Path:
    from paddle_wizard.environments.known import by_conda_name

    return by_conda_name(text) or path_argument(text)


def _language(text: str) -> str:
    return {"en": "en", "zh": "zh_CN"}.get(text.lower()[:2], text)
