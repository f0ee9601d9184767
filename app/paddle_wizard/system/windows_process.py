"""What Windows needs so that a child starts clean and ends with all that it started."""

import ctypes
import functools
import os
import sys
from ctypes import c_size_t, c_uint32, c_uint64, c_void_p

assert sys.platform == "win32"

# No console window; and paused, so that it cannot start a child of its own before it is in the job.
CREATION_FLAGS = 0x08000000 | 0x00000004

_KILL_ON_JOB_CLOSE, _DIE_ON_UNHANDLED_EXCEPTION = 0x2000, 0x0400
_EXTENDED_LIMIT_INFORMATION = 9
_PROCESS_TERMINATE_QUOTA_RESUME = 0x0001 | 0x0100 | 0x0800
_NO_ERROR_DIALOGS = 0x0001 | 0x0002 | 0x8000

_kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel32.CreateJobObjectW.restype = _kernel32.OpenProcess.restype = c_void_p


class _Limits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION, of which only the flags are used."""

    _fields_ = (
        ("time_limits", c_uint64 * 2),
        ("flags", c_uint32),
        ("working_set", c_size_t * 2),
        ("process_count", c_uint32),
        ("affinity", c_size_t),
        ("priorities", c_uint32 * 2),
        ("io_counters", c_uint64 * 6),
        ("memory", c_size_t * 4),
    )


class JobObject:
    """Holds a process and all its descendants. They end when it is closed, or when the wizard is killed."""

    def __init__(self) -> None:
        self._handle = c_void_p(_kernel32.CreateJobObjectW(None, None))
        limits = _Limits(flags=_KILL_ON_JOB_CLOSE | _DIE_ON_UNHANDLED_EXCEPTION)
        _kernel32.SetInformationJobObject(
            self._handle, _EXTENDED_LIMIT_INFORMATION, ctypes.byref(limits), ctypes.sizeof(limits)
        )

    def adopt(self, pid: int) -> None:
        """Take in a process that was started with CREATION_FLAGS, and let it run."""
        process = c_void_p(_kernel32.OpenProcess(_PROCESS_TERMINATE_QUOTA_RESUME, False, pid))
        if not process:
            raise ctypes.WinError(ctypes.get_last_error())
        # A sandbox may refuse the job. The program must still run, and can still be ended alone.
        _kernel32.AssignProcessToJobObject(self._handle, process)
        ctypes.windll.ntdll.NtResumeProcess(process)
        _kernel32.CloseHandle(process)

    def close(self) -> None:
        if self._handle:
            _kernel32.TerminateJobObject(self._handle, 1)
            _kernel32.CloseHandle(self._handle)
            self._handle = c_void_p()


@functools.cache
def prepare_inheritance() -> None:
    """Set the two things that a child inherits and that no environment variable can change."""
    # A missing DLL or a crash must give an exit code, not a dialog that waits for a click.
    _kernel32.SetErrorMode(_NO_ERROR_DIALOGS)
    if bundle := getattr(sys, "_MEIPASS", None):
        # PyInstaller's SetDllDirectory would lend our DLLs to the self-test. This kind stays in our own process.
        os.add_dll_directory(bundle)
        _kernel32.SetDllDirectoryW(None)
