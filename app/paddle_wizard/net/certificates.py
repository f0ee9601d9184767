"""The authorities that the user's settings name. They are trusted beside the usual ones, never in their place."""

import contextlib
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

_CERTIFICATE = re.compile(rb"-----BEGIN CERTIFICATE-----[\w\s+/=]+-----END CERTIFICATE-----")


def certificates_in(files: Iterable[str]) -> str:
    """In PEM, each once. A file that cannot be read has none."""
    found = []
    for file in files:
        with contextlib.suppress(OSError, ValueError):
            found += _CERTIFICATE.findall(Path(file).read_bytes())
    return "".join(f"{certificate.decode()}\n" for certificate in dict.fromkeys(found))


def write_bundle(files: Sequence[str], path: Path) -> str:
    """For uv, which trusts nothing else once it is given a file."""
    import ssl

    import certifi

    usual = filter(None, [certifi.where(), ssl.get_default_verify_paths().cafile])
    path.write_bytes(certificates_in([*files, *usual]).encode())
    return str(path)
