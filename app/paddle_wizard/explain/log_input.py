"""Reads a log however it was saved, and refuses what is not one."""

import codecs
import re
from pathlib import Path
from typing import BinaryIO

from paddle_wizard.model.causes import Cause
from paddle_wizard.model.errors import BadInput, os_reason
from paddle_wizard.model.text import Message, _, format_size

MAX_LOG_BYTES = 200_000_000

_SAMPLE_BYTES = 4096
_PICTURE = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|BM....\0\0\0\0|RIFF....WEBP|II\*\0|MM\0\*|....ftyp", re.DOTALL)
_PACKED = (b"PK\x03\x04", b"\x1f\x8b", b"7z\xbc\xaf", b"Rar!\x1a", b"%PDF-", b"\xd0\xcf\x11\xe0")
_CONTROL = re.compile(rb"[\x01-\x06\x0e-\x1a\x1c-\x1f]")
_DECODERS = [codecs.getdecoder(encoding) for encoding in ("utf-8", "gb18030")]
_GIVE_TEXT = _("Copy the text of the error from the terminal or editor, and give the wizard that.")


def read_log_file(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_LOG_BYTES:
            raise _too_large()
        with path.open("rb") as file:
            return read_log(file)
    except OSError as error:
        why = _("{path} could not be opened: {reason}.", path=path, reason=os_reason(error))
        raise _not_a_log(why, _("Give the path of a text file, or - to read from a pipe.")) from error


def read_log(stream: BinaryIO) -> str:
    data = bytearray()
    while block := stream.read(1 << 20):
        data += block
        if len(data) > MAX_LOG_BYTES:
            raise _too_large()
    return require_text(decode_log(bytes(data)))


def require_text(log: str) -> str:
    if len(log) > MAX_LOG_BYTES:
        raise _too_large()
    if not log or log.isspace():
        raise _not_a_log(
            _("It is empty."),
            _GIVE_TEXT,
            _("Python writes errors to standard error. To save them too, end the command with: > log.txt 2>&1"),
        )
    return log


def decode_log(data: bytes) -> str:
    if _PICTURE.match(data):
        raise is_a_picture()
    if data.startswith(_PACKED):
        raise _not_a_log(_("It is an archive or a document, not plain text."), _GIVE_TEXT)
    if encoding := _wide_encoding(data):
        return data.decode(encoding, "replace").replace("\ufeff", "")
    sample = data[:_SAMPLE_BYTES]
    if len(_CONTROL.findall(sample)) > len(sample) / 20:
        raise _not_a_log(_("It is not a text file."), _GIVE_TEXT)
    # PowerShell's >> appends UTF-16 to any file, and without its zeros that is ASCII.
    data = data.replace(b"\0", b"")
    try:
        text = data.decode()
    except UnicodeDecodeError:
        # On Chinese Windows, Python may write UTF-8 while native code writes GBK.
        text = "\n".join(map(_decode_line, data.split(b"\n")))
    return text.replace("\ufeff", "")


def _wide_encoding(data: bytes) -> str | None:
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    even, odd = data[:_SAMPLE_BYTES:2], data[1:_SAMPLE_BYTES:2]
    if abs(even.count(0) - odd.count(0)) > len(even) / 4:
        return "utf-16-be" if even.count(0) > odd.count(0) else "utf-16-le"
    return None


def _decode_line(line: bytes) -> str:
    # Not by exceptions, which would take most of the time for a large log.
    for decode in _DECODERS:
        if "\ufffd" not in (text := decode(line, "replace")[0]):
            return text
    return line.decode("utf-8" if "\ufffd".encode() in line else "cp1252", "replace")


def is_a_picture() -> BadInput:
    return _not_a_log(_("It is a picture, such as a screenshot, and the wizard reads only text."), _GIVE_TEXT)


def _too_large() -> BadInput:
    why = _("It is larger than {limit}.", limit=format_size(MAX_LOG_BYTES))
    return _not_a_log(why, _("Give only its end, where the error is."))


def _not_a_log(why: Message, *fixes: Message) -> BadInput:
    return BadInput(Cause.BAD_INPUT, _("The log cannot be read."), why, *fixes)
