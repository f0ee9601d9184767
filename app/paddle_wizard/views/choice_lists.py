"""What the window offers to choose from."""

from collections.abc import Sequence

from paddle_wizard.model.machine import Machine
from paddle_wizard.model.versions import numbers
from paddle_wizard.planning.catalog import load_catalog
from paddle_wizard.planning.toolkits import match_extras


def toolkit_boxes(extras: Sequence[str]) -> dict[str, tuple[str, bool]]:
    """By title, the requirement and whether it is chosen. Each keeps the user's own words, such as paddleocr==3.1."""
    toolkits = [toolkit for toolkit in load_catalog().toolkits if toolkit.offered]
    boxes = {toolkit.title: (f"{toolkit.package}{toolkit.versions}", False) for toolkit in toolkits}
    for extra in match_extras(extras, toolkits):
        boxes[extra.rows[0].title if extra.rows else extra.requirement] = (extra.requirement, True)
    return boxes


def versions(machine: Machine) -> dict[str, list[str]]:
    """By the field of Choices, the newest first."""
    catalog = load_catalog()
    builds = catalog.builds(machine.platform)
    pythons = {python.series for python in machine.pythons or ()} | set(catalog.table.preference.pythons)
    return {
        "paddle": sorted({build.version for build in builds}, key=numbers, reverse=True),
        "variant": sorted({build.variant for build in builds}, reverse=True),
        "python": sorted((series for series in pythons if numbers(series) >= (3, 6)), key=numbers, reverse=True),
    }
