"""What all tests need to know about downloading."""

import contextlib
from urllib.parse import urlsplit

from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.resources import load_data
from paddle_wizard.model.sources import Sources
from paddle_wizard.net.http import Http
from paddle_wizard.net.source_settings import make_sources
from paddle_wizard.packages.cache import Cache
from paddle_wizard.packages.fetch import fetch
from paddle_wizard.packages.resolver import Resolver


def built_in_hosts():
    """No test may contact one of these."""
    s = load_data("sources", Sources)
    urls = (s.paddle_index, s.paddle2_file_host, *s.paddle_file_hosts, *s.mirrors, *s.python_hosts)
    urls += (s.hugging_face, s.modelscope, s.model_archive_host, s.paddleocr2_model_host)
    return {urlsplit(url).hostname for url in urls}


def uses_no_built_in_host(arguments):
    wants_models = "--goal" in arguments or any("paddleocr" in argument for argument in arguments)
    replacing = {"--index-url", "--paddle-index", "--python-mirror", *(["--models"] if wants_models else [])}
    return "--no-mirrors" in arguments or replacing <= set(arguments)


def real_wheels(home, python, versions):
    """The paths of real wheels from the default index, kept in the cache of the wizard home `home`."""
    cache, sources = Cache(home / "cache"), make_sources([], None, no_mirrors=True)
    with contextlib.closing(Http(Monitor(), sources)) as http, cache.scratch() as scratch:
        wheels = Resolver(http, sources.indexes, scratch).wheels(python, versions)
    return [file.path for file in fetch(wheels, sources, cache, Monitor())]
