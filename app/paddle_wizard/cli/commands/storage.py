"""The commands for what the wizard keeps: bundles, undo, environments and cache."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from paddle_wizard.cli import as_json, as_text
from paddle_wizard.cli.arguments import Commands, Options, path_argument
from paddle_wizard.cli.commands import bundle
from paddle_wizard.cli.commands.options import add_existing_env, add_yes
from paddle_wizard.cli.reply import CommandContext, Reply
from paddle_wizard.model.text import Message, _, format_size
from paddle_wizard.system import folders

if TYPE_CHECKING:
    from paddle_wizard.workflow.housekeeping import Undoable


def register(commands: Commands) -> None:
    bundle.register(commands)
    undo = commands.add("undo", _("take back the wizard's last change to an environment"), _undo)
    add_existing_env(undo)
    add_yes(undo)
    listing = commands.add("environments", _("list the environments that the wizard made or changed"), _environments)
    listing.option("--remove", _("delete one that the wizard made"), type=path_argument, metavar="DIR")
    add_yes(listing)
    cache = commands.add("cache", _("list the downloads that the wizard keeps"), _cache)
    cache.option("--clean", _("delete them; no environment depends on them"), action="store_true")


def _undo(options: Options, context: CommandContext) -> Reply:
    from paddle_wizard.workflow.housekeeping import undo

    console = context.console

    def confirm(undoable: "Undoable") -> None:
        console.info([undoable.description, *as_text.change_lines(undoable.changes)])
        if not options.yes:
            console.confirm(_("Undo the change?"), default=False)

    undone = undo(options.env, console.monitor, confirm)
    return _done(context, [_("The change is undone.")], env=undone.path, changes=as_json.changes_json(undone.changes))


def _environments(options: Options, context: CommandContext) -> Reply:
    from paddle_wizard.workflow.housekeeping import list_environments

    if options.remove:
        return _remove(options.remove, options.yes, context)
    listed = list_environments(context.console.monitor)
    rows = [
        {
            "env": e.path,
            "paddle": e.paddle,
            "bytes": e.size,
            "made_by_wizard": e.made_by_wizard,
            "can_undo": e.can_undo,
            "interrupted": e.interrupted,
        }
        for e in listed
    ]
    lines = [line for entry in listed for line in (entry.path, f"  {entry.description}")]
    return _done(context, lines or [_("The wizard has made no environment yet.")], environments=rows)


def _remove(path: Path, yes: bool, context: CommandContext) -> Reply:
    from paddle_wizard.workflow.housekeeping import remove_environment

    def confirm() -> None:
        if not yes:
            context.console.confirm(_("Remove the environment {path}?", path=path), default=False)

    result = remove_environment(path, context.console.monitor, confirm)
    return _done(context, [result], env=path, notices=[result])


def _cache(options: Options, context: CommandContext) -> Reply:
    from paddle_wizard.workflow.housekeeping import cached_files, clean_cache

    freed = clean_cache(context.console.monitor) if options.clean else 0
    files, places = cached_files(), [storage / "cache" for storage in folders.all_storage()]
    size = sum(file.size for file in files)
    lines: list[Message | str] = [
        f"{format_size(file.size):>9}  {file.name if file.finished else _('{name} (unfinished)', name=file.name)}"
        for file in files
    ]
    lines += [_("{size} was freed.", size=format_size(freed))] if options.clean else []
    lines += [_("{size} in {path}", size=format_size(size), path=", ".join(map(str, places)))]
    rows = [{"name": file.name, "bytes": file.size, "finished": file.finished} for file in files]
    return _done(context, lines, folders=places, files=rows)


def _done(context: CommandContext, lines: Sequence[object], **keys: object) -> Reply:
    return Reply({"status": "ok", **keys, "diagnoses": [], "log": context.log_file}, lines)
