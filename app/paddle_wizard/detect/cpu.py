"""The processor, and the instructions that Paddle's builds rely on."""

import ctypes
import functools
import mmap
import platform
import struct
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from paddle_wizard.model.machine import Cpu, normalise_arch

# void query(uint32 leaf, uint32 out[4]): runs CPUID, or XGETBV when leaf is 0xFFFFFFFF.
# Asking the processor is the one way that works on Windows, and under emulators, whose
# /proc/cpuinfo describes the host.
_TAKE_ARGUMENTS_WINDOWS = bytes.fromhex("89c8 4989d0")  # mov eax, ecx; mov r8, rdx
_TAKE_ARGUMENTS_UNIX = bytes.fromhex("89f8 4989f0")  # mov eax, edi; mov r8, rsi
_QUERY = bytes.fromhex(
    "53 31c9"  # push rbx; xor ecx, ecx
    "83f8ff 7404 0fa2 eb03"  # cmp eax, -1; je +4; cpuid; jmp +3
    "0f01d0"  # xgetbv
    "418900 41895804 41894808 4189500c"  # store eax, ebx, ecx, edx at r8
    "5b c3"  # pop rbx; ret
)
_XGETBV = 0xFFFFFFFF
_EXTENDED = 0x80000000
_MEM_COMMIT_AND_RESERVE, _PAGE_EXECUTE_READWRITE = 0x3000, 0x40

Query = Callable[[int], tuple[int, ...]]


def detect_arch() -> Literal["x86_64", "arm64", "other"]:
    # Under Rosetta only the kernel's own description gives Apple silicon away.
    if sys.platform == "darwin" and "ARM64" in platform.version():
        return "arm64"
    return normalise_arch(platform.machine())


def detect_cpu() -> Cpu:
    arch = detect_arch()
    if arch != "x86_64":
        return Cpu(arch, ())
    if sys.maxsize < 2**32:
        return Cpu(arch)
    try:
        return Cpu(arch, features_from(_processor()), _brand(_processor()), "CPUID")
    except OSError:
        # A hardened system may forbid executable memory.
        flags = set(Path("/proc/cpuinfo").read_text(encoding="utf-8").split())
        names = {"avx": "avx", "avx2": "avx2", "avx512f": "avx512f", "abm": "lzcnt"}
        return Cpu(arch, tuple(name for flag, name in names.items() if flag in flags), None, "/proc/cpuinfo")


def features_from(query: Query) -> tuple[str, ...]:
    basic = query(1)[2]
    # The processor having an instruction is not enough: the OS must save the registers that it uses.
    saved = query(_XGETBV)[0] if basic >> 27 & 1 else 0
    avx = basic >> 28 & 1 and saved & 0x06 == 0x06
    later = query(7)[1] if query(0)[0] >= 7 else 0
    present = {
        "avx": avx,
        "avx2": avx and later >> 5 & 1,
        "avx512f": avx and later >> 16 & 1 and saved & 0xE0 == 0xE0,
        "lzcnt": query(_EXTENDED + 1)[2] >> 5 & 1,
    }
    return tuple(name for name, found in present.items() if found)


def _brand(query: Query) -> str | None:
    if query(_EXTENDED)[0] < _EXTENDED + 4:
        return None
    raw = b"".join(struct.pack("<4I", *query(_EXTENDED + leaf)) for leaf in (2, 3, 4))
    return " ".join(raw.split(b"\0")[0].decode("ascii", "replace").split()) or None


@functools.cache
def _processor() -> Query:
    """Put the code above into executable memory, which is kept until the wizard ends."""
    pointer, size, integer = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int
    if sys.platform == "win32":
        code = _TAKE_ARGUMENTS_WINDOWS + _QUERY
        allocate = ctypes.WINFUNCTYPE(pointer, pointer, size, integer, integer)(
            ("VirtualAlloc", ctypes.windll.kernel32)
        )
        address = allocate(None, len(code), _MEM_COMMIT_AND_RESERVE, _PAGE_EXECUTE_READWRITE)
    else:
        code = _TAKE_ARGUMENTS_UNIX + _QUERY
        allocate = ctypes.CFUNCTYPE(pointer, pointer, size, integer, integer, integer, size)(
            ("mmap", ctypes.CDLL(None))
        )
        protection = mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC
        address = allocate(None, len(code), protection, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS, -1, 0)
    if address in (None, pointer(-1).value):
        raise OSError("executable memory was refused")
    ctypes.memmove(address, code, len(code))
    function = ctypes.CFUNCTYPE(None, ctypes.c_uint32, pointer)(address)

    def query(leaf: int) -> tuple[int, ...]:
        registers = (ctypes.c_uint32 * 4)()
        function(leaf, registers)
        return tuple(registers)

    return query
