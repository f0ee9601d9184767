"""The command that makes an offline bundle."""

from typing import TYPE_CHECKING

from paddle_wizard.cli import as_json, as_text
from paddle_wizard.cli.arguments import Commands, Options, path_argument
from paddle_wizard.cli.commands.options import (
    add_choices,
    add_models,
    add_sources,
    add_yes,
    choices_from,
    project_sources,
    sources_from,
)
from paddle_wizard.cli.reply import CommandContext, Reply
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.errors import BadInput
from paddle_wizard.model.machine import Machine
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.text import _

if TYPE_CHECKING:
    from paddle_wizard.bundles.bundle_job import BundleProposal

SYSTEMS = ("windows", "linux", "macos", "linux-arm64", "macos-x86_64")


def register(commands: Commands) -> None:
    parser = commands.add("bundle", _("gather everything for a computer that has no network"), _bundle)
    parser.option("--output", _("a new folder for the bundle"), type=path_argument, required=True, metavar="DIR")
    parser.option("--os", _("the other computer's system, if you have no profile"), type=str.lower, choices=SYSTEMS)
    parser.option("--card", _("with --os: its NVIDIA card, such as RTX 3060"), default="", metavar="NAME")
    parser.option("--driver", _("with --os: its NVIDIA driver, such as 528.02"), default="", metavar="VERSION")
    for add in (add_choices, add_models, add_sources, add_yes):
        add(parser)


def _bundle(options: Options, context: CommandContext) -> Reply:
    from paddle_wizard.bundles.bundle_job import BundleJob, BundleRequest

    def review(proposal: "BundleProposal") -> list[object]:
        return [*as_text.plan_lines(proposal.plan, rejections=False), "", *proposal.notices, proposal.summary]

    console, choices, sources = context.console, choices_from(options), sources_from(options)
    console.error(map(str, project_sources(choices)))
    request = BundleRequest(options.output, _machine(options, console.monitor), choices, sources)
    outcome = console.review(BundleJob(), request, review, _("Make the bundle?"), yes=options.yes)
    lines = [
        *(line for diagnosis in outcome.diagnoses for line in (*as_text.diagnosis_lines(diagnosis), "")),
        _("The bundle is ready: {path}", path=options.output),
        _("On the other computer, run: paddle-wizard install --bundle THAT_FOLDER --env NEW_FOLDER"),
    ]
    return Reply({**as_json.outcome_json(outcome, context.log_file), "bundle": options.output}, lines)


def _machine(options: Options, monitor: Monitor) -> Machine:
    from paddle_wizard.bundles.other_computer import described_machine
    from paddle_wizard.detect.detection import find_machine

    if not (options.os or options.card or options.driver):
        return find_machine(options.machine, monitor)
    if options.machine or not options.os:
        raise BadInput(
            Cause.BAD_INPUT,
            _("The other computer is not described clearly."),
            _("--card and --driver need --os, and none of the three goes with --machine."),
            _("Give either a saved profile with --machine, or --os with --card and --driver."),
        )
    return described_machine(options.os, options.card, options.driver)
