"""Programs of the system that some tests need."""

import shutil

import pytest

# Set by --all, which promises that every test ran.
required = False


def program(name):
    """Its path. Without it the test is skipped, or with --all it fails."""
    if path := shutil.which(name):
        return path
    if required:
        pytest.fail(f"needs {name}, which is not installed", pytrace=False)
    pytest.skip(f"needs {name}, which is not installed", allow_module_level=True)
