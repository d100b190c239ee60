"""Carries a table's `data` past the protobuf library, which would copy it three times on each side."""

from typing import Any

_LENGTH_DELIMITED = 2
_FIXED_SIZES = {1: 8, 5: 4}  # by wire type
_MOST_FIELDS = 32  # a message with more holds a list, which is not worth walking in Python


def header(number: int, length: int) -> bytes:
    """What comes before `length` bytes of the field `number`."""
    return _varint(number << 3 | _LENGTH_DELIMITED) + _varint(length)


def without_tables(data: memoryview, descriptor: Any, tables: dict[str, memoryview], name: str = "") -> bytes:
    """Return a serialised message less its tables' `data`, and put those in `tables` under the tables' names.

    Whatever is not understood here stays, for the library to judge.
    """
    kept: list[bytes | memoryview] = []
    at = 0
    for _ in range(_MOST_FIELDS):
        tag, begin = _read_varint(data, at)
        if tag & 7 == _LENGTH_DELIMITED:
            length, begin = _read_varint(data, begin)
        else:
            length = _read_varint(data, begin)[1] - begin if tag & 7 == 0 else _FIXED_SIZES.get(tag & 7, len(data))
        field, end = descriptor.fields_by_number.get(tag >> 3) if tag < 1 << 16 else None, begin + length
        if field is None or end > len(data):
            break
        if tag & 7 != _LENGTH_DELIMITED or field.is_repeated or not (field.message_type or field.name == "data"):
            kept.append(data[at:end])
        elif field.message_type:
            inner = without_tables(data[begin:end], field.message_type, tables, field.name)
            kept += [header(field.number, len(inner)), inner]
        else:
            tables[name] = data[begin:end]
        at = end
    return b"".join([*kept, data[at:]])


def _varint(number: int) -> bytes:
    return bytes([number & 127 | 128]) + _varint(number >> 7) if number > 127 else bytes([number])


def _read_varint(data: memoryview, at: int) -> tuple[int, int]:
    """Return it and where it ends, which for a broken one is beyond the data."""
    number = 0
    for place, byte in enumerate(data[at : at + 10]):
        number |= (byte & 127) << 7 * place
        if byte < 128:
            return number, at + place + 1
    return 0, len(data) + 1
