"""Machine profiles."""

import json

from paddle_wizard.detect.profile import parse_profile
from paddle_wizard.planning.catalog import load_catalog
from paddle_wizard.planning.choices import parse_choices
from paddle_wizard.planning.planner import make_plan
from paddle_wizard.planning.planning_context import planning_context
from paddle_wizard.projects.project_files import with_project_read

RTX_3060 = ("NVIDIA GeForce RTX 3060", "8.6")
GTX_1080 = ("NVIDIA GeForce GTX 1080", "6.1")
RTX_5070 = ("NVIDIA GeForce RTX 5070", "12.0")
MODERN_CPU = ("avx", "avx2", "lzcnt")


def profile(system="linux", *gpus, driver="581.29", cuda="13.0", features=MODERN_CPU, glibc="2.35", **more):
    return {
        "format": 1,
        "os": {"name": system, "glibc": glibc if system == "linux" else None, "wsl": more.pop("wsl", None)},
        "cpu": {"arch": more.pop("arch", "x86_64"), "features": features},
        "driver": {"version": driver, "cuda": cuda} if gpus and (driver or cuda) else None,
        "gpus": [{"name": name, "compute_capability": capability} for name, capability in gpus],
        **more,
    }


def machine(*arguments, **options):
    return parse_profile(json.dumps(profile(*arguments, **options)).encode())


def pythons(*versions):
    return [{"path": f"/opt/python{version}/bin/python", "version": version} for version in versions]


def plan(computer, wheels=None, installed=None, **choices):
    return make_plan(
        planning_context(
            computer, with_project_read(parse_choices(**choices)), load_catalog(), wheels, installed=installed
        )
    )


def saved(folder, *arguments, **options):
    path = folder / "profile.json"
    path.write_text(json.dumps(profile(*arguments, **options)))
    return path
