"""Good places on Windows. Paddle cannot open models under a Chinese path, OneDrive spoils venvs, and C: fills up."""

import ctypes
import os
import shutil
import string
import sys
import uuid
from pathlib import Path

# Of Windows' 260 characters, the deepest files of Paddle and its toolkits need about 200 while they are unpacked.
LONGEST_PARENT = 36
# A GPU build with NVIDIA's libraries, and its downloads.
ROOMY_BYTES = 12 << 30
STORAGE_NAME = "PaddleWizard"

_ONEDRIVE_VARIABLES = ("OneDrive", "OneDriveConsumer", "OneDriveCommercial")
_FIXED_DRIVE, _USB_BUS, _QUERY_PROPERTY = 3, 7, 0x2D1400


def environment_parent() -> Path:
    """The folder to suggest making an environment in: the user's own if it will do, or else the top of a drive."""
    home, drives = Path.home(), _local_drives()
    # On a locked-down PC, Public may be the only plain folder that a user can write.
    public = [Path(folder) for folder in [os.environ.get("PUBLIC")] if folder]
    plain = [f for f in (home, *drives, *public) if len(str(f)) <= LONGEST_PARENT and " " not in str(f) and is_plain(f)]
    free: dict[Path, int] = {}
    for folder in filter(_is_writable, plain):
        free[folder] = shutil.disk_usage(folder).free
        if free[folder] >= ROOMY_BYTES:
            return folder
    # Rounded, so that two folders of one drive tie and the earlier wins.
    return max(free, key=lambda folder: free[folder] >> 28, default=home)


def storage_for(environment: Path, home: Path) -> Path:
    """Where downloads and Pythons go for an install into `environment`: `home`, unless that is on another drive."""
    top = Path(environment.anchor)
    if top == Path(home.anchor) or top not in _local_drives():
        return home
    storage = top / STORAGE_NAME
    return storage if _is_writable(storage if storage.exists() else top) else home


def is_plain(path: Path) -> bool:
    return str(path).isascii() and not is_in_onedrive(path)


def is_in_onedrive(path: Path) -> bool:
    return any(path.is_relative_to(root) for name in _ONEDRIVE_VARIABLES if (root := os.environ.get(name)))


def _local_drives() -> list[Path]:
    """Built-in drives with NTFS. Others come and go, are slow to ask, or cannot hold links."""
    drives: list[Path] = []
    if sys.platform == "win32":
        kernel32, file_system = ctypes.windll.kernel32, ctypes.create_unicode_buffer(32)
        for top in (f"{letter}:\\" for letter in string.ascii_uppercase[2:]):
            if (
                kernel32.GetDriveTypeW(top) == _FIXED_DRIVE
                and kernel32.GetVolumeInformationW(top, None, 0, None, None, None, file_system, len(file_system))
                and file_system.value == "NTFS"
                and not _is_on_usb(top)
            ):
                drives.append(Path(top))
    return drives


def _is_on_usb(top: str) -> bool:
    """Windows calls a USB disk fixed too, so its bus must be asked for."""
    if sys.platform != "win32":
        return False
    kernel32 = ctypes.WinDLL("kernel32")
    kernel32.CreateFileW.restype = ctypes.c_void_p
    # With no access asked for, a standard user may open a volume. Both threes mean: shared, and existing.
    volume = ctypes.c_void_p(kernel32.CreateFileW(rf"\\.\{top[:2]}", 0, 3, None, 3, 0, None))
    # A query of zeros asks for the STORAGE_DEVICE_DESCRIPTOR, whose eighth number is the bus.
    query, answer, size = (ctypes.c_uint32 * 3)(), (ctypes.c_uint32 * 256)(), ctypes.c_uint32()
    kernel32.DeviceIoControl(
        volume, _QUERY_PROPERTY, query, ctypes.sizeof(query), answer, ctypes.sizeof(answer), ctypes.byref(size), None
    )
    kernel32.CloseHandle(volume)
    return bool(answer[7] == _USB_BUS)


def _is_writable(folder: Path) -> bool:
    # With a folder: at the top of C: a standard user may create those, but no files.
    trial = folder / f".paddle-wizard-trial-{uuid.uuid4().hex[:8]}"
    try:
        trial.mkdir()
        trial.rmdir()
    except OSError:
        return False
    return True
