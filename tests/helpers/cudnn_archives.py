"""Small cuDNNs, packed in the layouts that NVIDIA has used."""

import functools
import io
import struct
import subprocess
import tarfile
import tempfile
import zipfile
from pathlib import Path

from paddle_wizard.model.libraries import CUDNN_PARTS


class Link(str):
    """An archive member that is a symbolic link to this path."""


@functools.cache
def shared_library(number=8907, cuda=11, linking="-rpath,$ORIGIN"):
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(__file__).with_name("standin_cudnn.c"), Path(folder, "library")
        settings = [f"-DVERSION={number}", f'-DCUBLAS="libcublas.so.{cuda}"', f"-Wl,{linking}"]
        subprocess.run(["gcc", "-shared", "-fPIC", *settings, "-o", output, source, "-ldl"], check=True)
        return output.read_bytes()


def dll(version="8.9.7.29", cuda=11, machine=0x8664):
    body = f"cublas64_{cuda}.dll\0".encode() + f"FileVersion\0\0{version}\0".encode("utf-16-le")
    headers = b"MZ".ljust(60, b"\0") + struct.pack("<I4sHH12xH2x16xII16x", 64, b"PE\0\0", machine, 1, 0, len(body), 128)
    return headers + body


def stems(major):
    return ["cudnn", *(f"cudnn_{part}" for part in CUDNN_PARTS.get(major, ()))]


def linux_files(folder="cudnn-archive/lib", version="8.9.7", cuda=11, links=True):
    major, minor, patch = map(int, version.split("."))
    content = shared_library(major * 1000 + minor * 100 + patch, cuda)
    files = {}
    for stem in stems(major):
        short, full = f"lib{stem}.so.{major}", f"lib{stem}.so.{version}"
        if links:
            files |= {f"{folder}/lib{stem}.so": Link(short), f"{folder}/{short}": Link(full)}
        files[f"{folder}/{full if links else short}"] = content
    return files


def windows_files(folder="cudnn-archive/bin", version="8.9.7.29", cuda=11):
    major = int(version[0])
    return {f"{folder}/{stem}64_{major}.dll": dll(version, cuda) for stem in stems(major)}


def pack(path, files):
    """As a zip, a tar or a folder, by the ending of `path`."""
    if path.suffix in (".zip", ".whl"):
        with zipfile.ZipFile(path, "w") as archive:
            for name, content in files.items():
                entry = zipfile.ZipInfo(name)
                entry.external_attr = (0o120777 if isinstance(content, Link) else 0o100644) << 16
                archive.writestr(entry, content)
    elif path.suffix in (".tar", ".tgz", ".xz"):
        with tarfile.open(path, {".tar": "w", ".tgz": "w:gz", ".xz": "w:xz"}[path.suffix]) as archive:
            for name, content in files.items():
                entry = tarfile.TarInfo(name)
                if isinstance(content, Link):
                    entry.type, entry.linkname = tarfile.SYMTYPE, content
                    archive.addfile(entry)
                else:
                    entry.size = len(content)
                    archive.addfile(entry, io.BytesIO(content))
    else:
        for name, content in files.items():
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            (path / name).symlink_to(content) if isinstance(content, Link) else (path / name).write_bytes(content)
    return path
