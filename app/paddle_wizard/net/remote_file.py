"""A file on a server that can be read in parts, so that a wheel can be examined before it is downloaded."""

import io
import os
from typing import Self

from paddle_wizard.net.download_errors import NetworkError, require_right_start, require_size
from paddle_wizard.net.http import Http, file_size, first_byte

BLOCK_BYTES = 64 * 1024
MAX_READ_BYTES = 64_000_000


class RemoteFile(io.RawIOBase):
    def __init__(self, http: Http, url: str, size: int | None, has_ranges: bool) -> None:
        self._http, self._url = http, url
        self.size = size
        self.has_ranges = has_ranges and size is not None
        self._position = 0
        self._block, self._block_start = b"", 0

    @classmethod
    def open(cls, http: Http, url: str, filename: str, expected_size: int | None) -> Self:
        # From the start, since some servers refuse a range that counts from the end.
        response = http.get(url, {"Range": "bytes=0-255"})
        require_right_start(filename, http.read(response, 0))
        size = file_size(response)
        if size is not None:
            require_size(filename, size, expected_size)
        return cls(http, url, expected_size if size is None else size, response.status_code == 206)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        position = offset + (0, self._position, self.size or 0)[whence]
        if position < 0:
            raise OSError("before the start of the file")
        self._position = position
        return position

    def read(self, size: int = -1) -> bytes:
        total = self.size or 0
        start = self._position
        end = min(total if size < 0 else start + size, total, start + MAX_READ_BYTES)
        if end <= start:
            return b""
        if not (self._block_start <= start and end <= self._block_start + len(self._block)):
            # Zip readers take many small bites, so each request fetches a whole block.
            first = max(min(start, total - BLOCK_BYTES), 0)
            last = min(max(end, first + BLOCK_BYTES), total) - 1
            self._block, self._block_start = self._fetch(first, last), first
        self._position = end
        return self._block[start - self._block_start : end - self._block_start]

    def _fetch(self, first: int, last: int) -> bytes:
        block, length = bytearray(), last - first + 1

        def fetch_more() -> None:
            had = len(block)
            response = self._http.get(self._url, {"Range": f"bytes={first + had}-{last}"})
            if response.status_code == 206 and first_byte(response) == first + had:
                try:
                    self._http.read(response, length, into=block)
                except NetworkError as error:
                    if error.kind != "cut":  # A cut that brought some bytes is no failure.
                        raise
            response.close()
            if len(block) == had:
                raise NetworkError(self._url, "cut", f"asked for bytes {first + had}-{last}, got none", retry=True)

        while len(block) < length:
            self._http.with_retries(fetch_more)
        return bytes(block[:length])
