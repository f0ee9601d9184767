"""Counts the GPU machine code in a compiled library, by architecture.

nvcc stores it in containers, alike in ELF and PE files, all little-endian:

    container  0: u32 0xBA55ED50   4: u16 1   6: u16 16   8: u64 size of the entries that follow
    entry      0: u16 kind (1 PTX, 2 machine code)   2: u16 0x0101   4: u32 header size
               8: u64 payload size   28: u32 architecture

Searching for containers, instead of reading the section table, needs one pass from start to end.
That matters inside a wheel, where going back means inflating gigabytes again.
"""

import struct
from collections import Counter
from collections.abc import Callable
from typing import IO

_SIGNATURE = struct.pack("<IHH", 0xBA55ED50, 1, 16)
_ENTRY = struct.Struct("<HHIQ12xI")
_MACHINE_CODE = 2
CHUNK_BYTES = 4 << 20


def count_images(file: IO[bytes], on_read: Callable[[int], None] = lambda count: None) -> Counter[int]:
    stream = _Stream(file, on_read)
    images: Counter[int] = Counter()
    while stream.skip_past(_SIGNATURE):
        remaining = int.from_bytes(stream.take(8), "little")
        while remaining >= _ENTRY.size and len(header := stream.peek(_ENTRY.size)) == _ENTRY.size:
            kind, version, header_size, payload_size, architecture = _ENTRY.unpack(header)
            if version != 0x0101 or header_size < _ENTRY.size or header_size + payload_size > remaining:
                break  # The signature was a coincidence.
            if kind == _MACHINE_CODE:
                images[architecture] += 1
            stream.skip(header_size + payload_size)
            remaining -= header_size + payload_size
    return images


def real_targets(images: Counter[int]) -> tuple[int, ...]:
    """Libraries that Paddle links in bring a stray image or two for architectures that Paddle itself lacks."""
    most = max(images.values(), default=0)
    return tuple(sorted(architecture for architecture, count in images.items() if count * 2 > most))


class _Stream:
    """Reads forward only, holding about one chunk."""

    def __init__(self, file: IO[bytes], on_read: Callable[[int], None]) -> None:
        self._file, self._on_read = file, on_read
        self._buffer, self._offset = b"", 0

    def skip_past(self, marker: bytes) -> bool:
        while (found := self._buffer.find(marker, self._offset)) < 0:
            self._offset = max(self._offset, len(self._buffer) - len(marker) + 1)
            if not self._refill():
                return False
        self._offset = found + len(marker)
        return True

    def peek(self, count: int) -> bytes:
        while len(self._buffer) - self._offset < count and self._refill():
            pass
        return self._buffer[self._offset : self._offset + count]

    def take(self, count: int) -> bytes:
        data = self.peek(count)
        self._offset += len(data)
        return data

    def skip(self, count: int) -> None:
        while count > (held := len(self._buffer) - self._offset):
            count -= held
            self._offset = len(self._buffer)
            if not self._refill():
                return
        self._offset += count

    def _refill(self) -> bool:
        chunk = self._file.read(CHUNK_BYTES)
        self._on_read(len(chunk))
        self._buffer, self._offset = self._buffer[self._offset :] + chunk, 0
        return bool(chunk)
