"""Forges a Lance manifest that lists a given data file, so that a repair can read that file.

`pylance` could read a lone data file, but it is very large, and repair must work without it.
"""

import struct

from memories.store.rows import Row


def with_data_file(manifest: bytes, name: str, data: bytes) -> bytes:
    """The manifest with one more fragment, by the field numbers of Lance's table.proto.

    A manifest ends with a length, a protobuf message, and 16 bytes that start with the length's
    position. Bytes added to a protobuf message add to its repeated fields.
    """
    major, minor = struct.unpack("<HH", data[-8:-4])
    columns = bytes(range(len(Row._fields)))
    data_file = _field(1, name.encode()) + _field(2, columns) + _field(3, columns)
    data_file += _field(4, major) + _field(5, minor)
    (start,) = struct.unpack("<q", manifest[-16:-8])
    message = manifest[start + 4 : -16] + _field(2, _field(2, data_file))
    return manifest[:start] + struct.pack("<I", len(message)) + message + manifest[-16:]


def _field(number: int, value: bytes | int) -> bytes:
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value)
    return _varint(number << 3 | 2) + _varint(len(value)) + value


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)
