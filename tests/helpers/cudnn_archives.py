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
from tests.helpers.programs import program


class Link(str):
    """An archive member that is a symbolic link to this path."""


@functools.cache
def shared_library(number=8907, cuda=11, linking="-rpath,$ORIGIN"):
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(__file__).with_name("standin_cudnn.c"), Path(folder, "library")
        settings = [f"-DVERSION={number}", f'-DCUBLAS="libcublas.so.{cuda}"', f"-Wl,{linking}"]
        subprocess.run([program("gcc"), "-shared", "-fPIC", *settings, "-o", output, source, "-ldl"], check=True)
        return output.read_bytes()


def dll(version="8.9.7.29", cuda=11, machine=0x8664):
    """A PE file of one section, which holds a version resource and the name of cuBLAS."""
    a, b, c, d = [*map(int, version.split(".")), 0, 0, 0][:4]
    fixed = struct.pack("<2I4H36x", 0xFEEF04BD, 0x10000, b, a, d, c)
    text = _version_block("FileVersion", f"{version}\0".encode("utf-16-le"), len(version) + 1)
    strings = _version_block("StringFileInfo", _version_block("040904B0", text))
    resource = _version_block("VS_VERSION_INFO", fixed + strings, len(fixed), is_text=False)
    # The directories of type (16: version), name and language, each with one entry.
    tree = b"".join(struct.pack("<14xHII", 1, *entry) for entry in ((16, 1 << 31 | 24), (1, 1 << 31 | 48), (1033, 72)))
    tree += struct.pack("<II8x", 0x1000 + 88, len(resource)) + resource
    body = (tree + f"cublas64_{cuda}.dll\0".encode()).ljust(512, b"\0")
    magic, sizes = (0x10B, "16x") if machine == 0x014C else (0x20B, "32x")
    optional = struct.pack(f"<H30xII16xII4xH2x{sizes}4xI", magic, 0x1000, 512, 0x2000, 512, 2, 16)
    optional += struct.pack("<16xII104x", 0x1000, len(tree))
    headers = struct.pack("<2s58xI4sHH12xHH", b"MZ", 64, b"PE", machine, 1, len(optional), 0x2022) + optional
    headers += struct.pack("<8s4I12xI", b".rsrc", len(body), 0x1000, len(body), 512, 0x40000040)
    return headers.ljust(512, b"\0") + body


def _version_block(key, content, value_length=0, is_text=True):
    name = f"{key}\0".encode("utf-16-le")
    name += bytes(-(6 + len(name)) % 4)
    return struct.pack("<3H", 6 + len(name) + len(content), value_length, is_text) + name + content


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
