"""Tells whether a file of Paddle's weights was cut short, without loading it.

The file is one tensor after another: a version, offsets, a version again, a protobuf with type and shape, the numbers.
"""

import math
import struct
from pathlib import Path
from typing import BinaryIO

# By the type's number in Paddle's framework.proto.
_ITEM_BYTES = {0: 1, 1: 2, 2: 4, 3: 8, 4: 2, 5: 4, 6: 8, 20: 1, 21: 1, 22: 2}
_HEAD = struct.Struct("<16si")
_TYPE_FIELD, _SHAPE_FIELD = 8, 16
_LONGEST_DESCRIPTION = 200


def is_cut_short(path: Path) -> bool:
    """False too for a layout that is not known here, which only Paddle can judge."""
    size = path.stat().st_size
    with path.open("rb") as file:
        while file.tell() < size:
            if (end := _end_of_tensor(file)) is None:
                return False
            file.seek(min(end, size + 1))
        return file.tell() > size or size == 0


def _end_of_tensor(file: BinaryIO) -> int | None:
    start, head = file.tell(), file.read(_HEAD.size)
    # Weights have no offsets, so all three leading numbers are zero.
    if any(head[:16]):
        return None
    if len(head) < _HEAD.size:
        return start + _HEAD.size
    length: int = _HEAD.unpack(head)[1]
    if not 0 < length <= _LONGEST_DESCRIPTION:
        return None
    description = file.read(length)
    end = start + _HEAD.size + length
    if len(description) < length:
        return end
    numbers = _varints(description)
    fields, values = numbers[::2], numbers[1::2]
    if not values or fields != [_TYPE_FIELD, *[_SHAPE_FIELD] * (len(values) - 1)] or values[0] not in _ITEM_BYTES:
        return None
    return end + _ITEM_BYTES[values[0]] * math.prod(values[1:])


def _varints(data: bytes) -> list[int]:
    numbers, number, shift = [], 0, 0
    for byte in data:
        number, shift = number | (byte & 0x7F) << shift, shift + 7
        if byte < 0x80:
            numbers.append(number)
            number = shift = 0
    return numbers
