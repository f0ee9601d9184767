"""The commands that only look: detect, plan and inspect."""

from msgspec.structs import replace

from paddle_wizard.cli import as_json, as_text
from paddle_wizard.cli.arguments import Commands, Options
from paddle_wizard.cli.commands.options import add_choices, choices_from
from paddle_wizard.cli.reply import CommandContext, Reply, outcome_reply
from paddle_wizard.detect.detection import find_machine
from paddle_wizard.install.plan_only import plan_for
from paddle_wizard.model.outcome import plan_outcome
from paddle_wizard.model.text import _
from paddle_wizard.projects.project_files import with_project_read


def register(commands: Commands) -> None:
    commands.add("detect", _("show this computer's system, GPUs, driver and Pythons"), _detect)
    add_choices(commands.add("plan", _("show which build would be installed, and why; no network, no changes"), _plan))
    inspect = commands.add("inspect", _("show which CUDA version and GPUs a wheel is for"), _inspect)
    inspect.option("wheel", _("the path or address of a .whl file"), metavar="WHEEL_OR_URL")


def _detect(_options: Options, context: CommandContext) -> Reply:
    machine = find_machine(None, context.console.monitor)
    return Reply(machine, as_text.machine_lines(machine))


def _plan(options: Options, context: CommandContext) -> Reply:
    choices, monitor = choices_from(options), context.console.monitor
    plan = plan_for(find_machine(options.machine, monitor), choices, monitor)
    project = with_project_read(choices).project
    notices = (*project.source_notes, *project.notes)
    reply = outcome_reply(replace(plan_outcome(plan), notices=notices), context)
    return reply._replace(lines=[*as_text.plan_lines(plan), *notices]) if plan.selection else reply


def _inspect(options: Options, context: CommandContext) -> Reply:
    from paddle_wizard.workflow.wheel_inspection import inspect_wheel

    facts = inspect_wheel(options.wheel, context.console.monitor)
    return Reply(as_json.wheel_json(facts), as_text.wheel_lines(facts))
