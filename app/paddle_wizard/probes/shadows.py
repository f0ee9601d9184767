"""Finds the modules that would be imported from outside the environment, in place of its own. It runs none of them.

Arguments: the result file, the working folder, PYTHONPATH as absolute folders, then names of top-level modules.
"""

import json
import os
import pkgutil
import sys
import sysconfig
from importlib.machinery import FrozenImporter, PathFinder
from typing import Iterator, List, Tuple


def is_inside(path: str, folder: str) -> bool:
    return os.path.join(os.path.normcase(path), "").startswith(os.path.join(os.path.normcase(folder), ""))


def hiding(name: str, path: List[str], own_path: List[str]) -> Iterator[Tuple[str, str]]:
    """The files or folders that `path` gives for a module in place of those that `own_path` gives, with their home."""
    found, own = PathFinder.find_spec(name, path), PathFinder.find_spec(name, own_path)
    if found is None or own is None:
        return
    folders = list(found.submodule_search_locations or ())
    if not found.has_location:
        # A namespace package, such as google, is made of all its folders. Only its members can be hidden.
        own_folders = list(own.submodule_search_locations or ())
        for member in pkgutil.iter_modules(own_folders):
            for place, home in hiding(member.name, folders, own_folders):
                yield place, os.path.dirname(home)
    elif not (own.has_location and os.path.realpath(str(found.origin)) == os.path.realpath(str(own.origin))):
        place = folders[0] if folders else str(found.origin)
        yield place, os.path.dirname(place)


def main() -> None:
    working_folder, pythonpath = sys.argv[2], list(filter(None, sys.argv[3].split(os.pathsep)))
    if getattr(sys.flags, "safe_path", False):
        working_folder = ""
    path = [entry for entry in sys.path if os.path.realpath(entry) != os.path.realpath(os.path.dirname(__file__))]
    # In a conda environment the user site, and whatever its .pth files add, come before the packages.
    packages = sysconfig.get_path("purelib")
    ahead = path[: path.index(packages)] if packages in path else []
    user_site = [entry for entry in ahead if not (is_inside(entry, sys.prefix) or is_inside(entry, sys.base_prefix))]
    own = [entry for entry in path if entry not in user_site]
    # These are loaded before Python puts the working folder on the path. A module is listed once it has loaded.
    at_start = list(sys.modules)[: list(sys.modules).index("site") + 1]

    with open(sys.argv[1], "a", encoding="ascii") as results:
        for name in sys.argv[4:]:
            if name in sys.builtin_module_names or FrozenImporter.find_spec(name):
                continue
            first = [working_folder] if working_folder and name not in at_start else []
            found = [
                (place, "working-folder" if home == working_folder else "PYTHONPATH")
                for place, home in hiding(name, [*first, *pythonpath, *path], path)
            ]
            found += [(place, "user-site") for place, _home in hiding(name, path, own)]
            for place, source in found:
                results.write(json.dumps({"module": name, "path": place, "source": source}) + "\n")


if __name__ == "__main__":
    main()
