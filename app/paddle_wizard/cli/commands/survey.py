"""The commands that only look: detect, plan and inspect."""

from paddle_wizard.cli import as_json, as_text
from paddle_wizard.cli.arguments import Commands, Options
from paddle_wizard.cli.commands.options import add_choices, choices_from
from paddle_wizard.cli.reply import CommandContext, Reply, outcome_reply
from paddle_wizard.model.text import _
from paddle_wizard.planning.catalog import load_catalog
from paddle_wizard.system import background
from paddle_wizard.workflow import machine_survey


def register(commands: Commands) -> None:
    commands.add("detect", _("show this computer's system, GPUs, driver and Pythons"), _detect)
    add_choices(commands.add("plan", _("show which build would be installed, and why; no network, no changes"), _plan))
    inspect = commands.add("inspect", _("show which CUDA version and GPUs a wheel is for"), _inspect)
    inspect.option("wheel", _("the path or address of a .whl file"), metavar="WHEEL_OR_URL")


def _detect(_options: Options, context: CommandContext) -> Reply:
    machine = machine_survey.find_machine(None, context.console.monitor)
    return Reply(machine, as_text.machine_lines(machine))


def _plan(options: Options, context: CommandContext) -> Reply:
    choices, monitor = choices_from(options), context.console.monitor
    background.start(load_catalog)  # while detection waits for the driver
    plan = machine_survey.plan_for(machine_survey.find_machine(options.machine, monitor), choices, monitor)
    reply = outcome_reply(machine_survey.plan_outcome(plan), context)
    return reply._replace(lines=as_text.plan_lines(plan)) if plan.selection else reply


def _inspect(options: Options, context: CommandContext) -> Reply:
    from paddle_wizard.workflow.wheel_inspection import inspect_wheel

    facts = inspect_wheel(options.wheel, context.console.monitor)
    return Reply(as_json.wheel_json(facts), as_text.wheel_lines(facts))
