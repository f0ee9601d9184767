"""The options that several commands share, and what they turn into."""

import argparse
import math
import re

from paddle_wizard.cli.arguments import Options, Parser, environment_argument, path_argument
from paddle_wizard.model.plan import Choices
from paddle_wizard.model.sources import Sources
from paddle_wizard.model.text import Message, _
from paddle_wizard.planning.choices import parse_choices

SOURCE_OPTIONS = (
    "index_url",
    "paddle_index",
    "python_mirror",
    "proxy",
    "no_mirrors",
    "accept_file",
    "models",
    "no_models",
)


def add_existing_env(parser: Parser, *, required: bool = True) -> None:
    parser.option(
        "--env", _("a venv or conda environment"), type=environment_argument, required=required, metavar="DIR"
    )


def add_machine(parser: Parser) -> None:
    explanation = _("a saved profile, instead of detecting the hardware")
    parser.option("--machine", explanation, type=path_argument, metavar="FILE")


def add_device(parser: Parser) -> None:
    parser.option(
        "--device", _("where Paddle should run"), type=str.lower, choices=("auto", "gpu", "cpu"), default="auto"
    )
    parser.option("--gpu", _("which GPU, by the number that detect shows"), type=int, metavar="NUMBER")


def add_choices(parser: Parser) -> None:
    add_machine(parser)
    add_device(parser)
    parser.option("--paddle", _("a release such as 3.2.2, a series such as 3.2, or latest"), metavar="VERSION")
    parser.option("--variant", _("cpu, or a CUDA version such as cu118"))
    parser.option("--python", _("the Python for a new environment"), metavar="VERSION_OR_PATH")
    parser.option("--goal", _("what it is for, such as ocr, documents or paddlenlp"), metavar="GOAL")
    parser.option(
        "--with",
        _("a toolkit or other package to add; repeatable"),
        dest="extras",
        action="append",
        default=[],
        metavar="PACKAGE",
    )
    explanation = _("a project's requirements.txt, pyproject.toml, environment.yml or folder; repeatable")
    parser.option(
        "--requirements",
        explanation,
        short="-r",
        dest="projects",
        type=path_argument,
        action="append",
        default=[],
        metavar="FILE_OR_FOLDER",
    )
    explanation = _("a package or line of the project to leave out; repeatable")
    parser.option("--without", explanation, action="append", default=[], metavar="PACKAGE_OR_LINE")
    parser.option(
        "--allow-source", _("build packages that have no wheel, which runs their own code"), action="store_true"
    )
    parser.option("--force", _("go ahead with a choice that is known not to work"), action="store_true")


def choices_from(options: Options) -> Choices:
    names = (
        "device",
        "paddle",
        "variant",
        "python",
        "gpu",
        "extras",
        "force",
        "goal",
        "projects",
        "without",
        "allow_source",
    )
    return parse_choices(**{name: getattr(options, name) for name in names})


def project_sources(choices: Choices) -> tuple[Message, ...]:
    """To show before the work starts, since the review has used them already."""
    from paddle_wizard.projects.project_files import with_project_read

    return with_project_read(choices).project.source_notes


def add_sources(parser: Parser) -> None:
    parser.option("--index-url", _("the package index to use; repeatable"), action="append", default=[], metavar="URL")
    parser.option("--paddle-index", _("an index to use instead of Paddle's own hosts"), metavar="URL")
    parser.option("--python-mirror", _("a mirror of python-build-standalone, to download Python from"), metavar="URL")
    parser.option("--proxy", _("system, direct, or an HTTP or SOCKS proxy's address"))
    parser.option("--no-mirrors", _("use no built-in address, not even Paddle's own hosts"), action="store_true")
    explanation = _("use the wheel with this hash although it failed a check; repeatable")
    parser.option("--accept-file", explanation, type=_sha256, action="append", default=[], metavar="SHA256")


def add_models(parser: Parser) -> None:
    explanation = _("the only source of models: it holds NAME folders or NAME_infer.tar files")
    parser.option("--models", explanation, metavar="URL_OR_FOLDER")
    parser.option("--no-models", _("fetch no models"), action="store_true")


def sources_from(options: Options) -> Sources:
    from paddle_wizard.net.source_settings import make_sources, with_models

    sources = make_sources(
        options.index_url, options.paddle_index, options.no_mirrors, options.python_mirror, options.proxy
    ).accepting(*options.accept_file)
    return with_models(sources, options.models, none=options.no_models) if "models" in options else sources


def add_yes(parser: Parser) -> None:
    parser.option("--yes", _("do not ask in the terminal before making changes"), action="store_true")


def add_timeout(parser: Parser) -> None:
    parser.option("--timeout", _("the time limit for each stage of the self-test"), type=_seconds, metavar="SECONDS")


def _sha256(text: str) -> str:
    if not re.fullmatch("[0-9a-f]{64}", digest := text.strip().lower()):
        raise argparse.ArgumentTypeError(str(_("give all 64 digits of the SHA-256")))
    return digest


def _seconds(text: str) -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(str(_("give a number of seconds above zero")))
