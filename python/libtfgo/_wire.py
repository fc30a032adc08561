"""As much of the protocol buffer encoding as the few messages at the C boundary need."""

import struct
from collections import defaultdict
from typing import Any

from ._library import c_integer

_VARINT, _FIXED64, _BYTES, _FIXED32 = 0, 1, 2, 5


def _varint(number: int) -> bytes:
    number &= 2**64 - 1
    encoded = bytearray()
    while number > 127:
        encoded.append(number & 127 | 128)
        number >>= 7
    encoded.append(number)
    return bytes(encoded)


def integer(field: int, value: int) -> bytes:
    return _varint(field << 3 | _VARINT) + _varint(value)


def float32(field: int, value: float) -> bytes:
    return _varint(field << 3 | _FIXED32) + struct.pack("<f", value)


def nested(field: int, *parts: bytes) -> bytes:
    contents = b"".join(parts)
    return _varint(field << 3 | _BYTES) + _varint(len(contents)) + contents


def config(cpus: int = 1, threads: int | None = None) -> bytes:
    """Returns a ConfigProto."""
    devices = nested(1, nested(1, b"CPU"), integer(2, c_integer(cpus, "cpus", 1)))
    return devices + integer(2, 0 if threads is None else c_integer(threads, "threads", 1))


def _read_varint(data: memoryview, position: int) -> tuple[int, int]:
    number = shift = 0
    while True:
        byte = data[position]
        number, shift, position = number | (byte & 127) << shift, shift + 7, position + 1
        if byte < 128:
            return number - (number >> 63 << 64), position


class Message:
    """A message that the library has written, and that is therefore well formed. Fields go by their numbers."""

    def __init__(self, serialized: bytes | memoryview) -> None:
        self.fields: dict[int, list[Any]] = defaultdict(list)
        data, position = memoryview(serialized), 0
        while position < len(data):
            tag, position = _read_varint(data, position)
            size = {_FIXED64: 8, _FIXED32: 4}.get(tag & 7, 0)
            if tag & 7 == _BYTES:
                size, position = _read_varint(data, position)
            if tag & 7 == _VARINT:
                number, position = _read_varint(data, position)
                self.fields[tag >> 3].append(number)
            else:
                self.fields[tag >> 3].append(data[position : position + size])
                position += size

    def has(self, field: int) -> bool:
        return bool(self.fields[field])

    def integer(self, field: int) -> int:
        return self.fields[field][-1] if self.has(field) else 0

    def raw(self, field: int) -> memoryview:
        return self.fields[field][-1] if self.has(field) else memoryview(b"")

    def text(self, field: int) -> str:
        return str(self.raw(field), errors="surrogateescape")

    def packed_integers(self, field: int) -> list[int]:
        data, position, numbers = self.raw(field), 0, []
        while position < len(data):
            number, position = _read_varint(data, position)
            numbers.append(number)
        return numbers

    def doubles(self, field: int) -> list[float]:
        return [number for part in self.fields[field] for (number,) in struct.iter_unpack("<d", part)]

    def message(self, field: int) -> "Message":
        return Message(self.raw(field))

    def messages(self, field: int) -> list["Message"]:
        return [Message(each) for each in self.fields[field]]
