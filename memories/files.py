"""Bytes to text, for files as editors and Windows tools save them."""

import codecs
import re
from pathlib import Path

from memories.errors import InvalidInput
from memories.limits import IMPORT_FILE_BYTES

# UTF-32's little-endian mark begins with UTF-16's, so it goes first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_UTF8_LETTER = re.compile(rb"[\xc2\xc3][\x80-\xbf]|\xe2[\x80-\xbf]{2}")
_SAVE_AGAIN = "Save it as UTF-8 and import it again."
TOO_LARGE = f"It is larger than the limit of {IMPORT_FILE_BYTES >> 20} MiB for an import file."


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > IMPORT_FILE_BYTES:
            raise InvalidInput(f"{TOO_LARGE} Split it.")
        return path.read_bytes()
    except OSError as error:
        raise InvalidInput(f"It cannot be read: {error.strerror}.") from error


def decode(data: bytes) -> tuple[str, tuple[str, ...]]:
    """The text with Unix line ends, and a notice if its encoding had to be assumed."""
    encoding = _marked_encoding(data) or _unmarked_utf16(data)
    notices: tuple[str, ...] = ()
    try:
        text = data.decode(encoding or "utf-8")
    except UnicodeDecodeError as error:
        text = _as_windows_1252(data, error, encoding)
        notices = ("It is not UTF-8, and was read as Windows-1252. Check its accents.",)
    text = text.lstrip("\ufeff").rstrip("\x00\x1a")  # Padding, and the end mark of DOS's `copy`.
    if "\x00" in text:
        raise InvalidInput(f"It holds binary data, or mixes encodings. {_SAVE_AGAIN}")
    return re.sub(r"\r{1,2}\n|\r", "\n", text), notices


def _marked_encoding(data: bytes) -> str:
    return next((encoding for mark, encoding in _MARKS if data.startswith(mark)), "")


def _unmarked_utf16(data: bytes) -> str:
    """Latin text in UTF-16 has a zero in every other byte."""
    sample = data[:4096]
    even, odd = sample[0::2].count(0), sample[1::2].count(0)
    if max(even, odd) > len(sample) // 4 and min(even, odd) <= len(sample) // 20:
        return "utf-16-le" if odd > even else "utf-16-be"
    return ""


def _as_windows_1252(data: bytes, error: UnicodeDecodeError, declared: str) -> str:
    line = data.count(b"\n", 0, error.start) + 1
    # Reading damaged UTF-8 as Windows-1252 would turn every good accent into two letters.
    if declared or _UTF8_LETTER.search(data):
        name = (declared or "utf-8").upper()
        raise InvalidInput(f"Line {line} is not valid {name}, unlike the rest. {_SAVE_AGAIN}")
    try:
        return data.decode("cp1252")
    except UnicodeDecodeError:
        raise InvalidInput(
            f"Line {line} is not UTF-8, and the file is not Windows-1252 either. {_SAVE_AGAIN}"
        ) from None
