"""The commands that prove an existing environment."""

from paddle_wizard.cli import as_text
from paddle_wizard.cli.arguments import Commands, Options, path_argument
from paddle_wizard.cli.commands.options import (
    add_device,
    add_existing_env,
    add_sources,
    add_timeout,
    add_yes,
    sources_from,
)
from paddle_wizard.cli.reply import CommandContext, Reply, outcome_reply
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.errors import BadInput
from paddle_wizard.model.text import _


def register(commands: Commands) -> None:
    test = commands.add("test", _("test the Paddle in an environment"), _test)
    add_existing_env(test)
    add_device(test)
    add_timeout(test)
    test.option("--picture", _("also read the text in this picture"), type=path_argument, metavar="FILE")

    cudnn = commands.add(
        "cudnn", _("put cuDNN where an environment's Paddle finds it, and prove that it loads"), _cudnn
    )
    add_existing_env(cudnn)
    own = _("your own cuDNN, instead of NVIDIA's wheel: a zip, tar, wheel or folder")
    cudnn.option("--from", own, dest="source", type=path_argument, metavar="ARCHIVE_OR_FOLDER")
    toolkit = _("copy it into this CUDA toolkit, instead of the environment")
    cudnn.option("--to-toolkit", toolkit, type=path_argument, metavar="DIR")
    add_sources(cudnn)
    add_yes(cudnn)


def _test(options: Options, context: CommandContext) -> Reply:
    from paddle_wizard.goals.goal_test import verify

    outcome = verify(
        options.env, options.device, options.gpu, options.timeout, context.console.monitor, options.picture
    )
    return outcome_reply(outcome, context)


def _cudnn(options: Options, context: CommandContext) -> Reply:
    from paddle_wizard.cudnn.cudnn_job import CudnnJob, CudnnRequest

    if options.to_toolkit and not options.source:
        why = _("--to-toolkit copies your own cuDNN, and none was given.")
        raise BadInput(
            Cause.BAD_INPUT, _("The command was not understood."), why, _("Add --from with the archive or folder.")
        )

    request = CudnnRequest(options.env, sources_from(options), options.source, options.to_toolkit)
    outcome = context.console.review(CudnnJob(), request, as_text.cudnn_lines, _("Go ahead?"), yes=options.yes)
    return outcome_reply(outcome, context)
