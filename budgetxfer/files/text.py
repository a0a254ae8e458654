"""Bytes to text, within the limits that hold for every file that a user supplies."""

import io
import re
import unicodedata
from collections.abc import Iterator
from functools import partial
from typing import BinaryIO

import webencodings

from budgetxfer.errors import InputError

MAX_FILE_BYTES = 256 * 2**20
MAX_LINE_CHARACTERS = 100_000

_LONG_LINE = re.compile(rf"^[^\n]{{{MAX_LINE_CHARACTERS + 1}}}", re.MULTILINE)
_NOT_UTF8 = "the file is not UTF-8 text. Save it again as UTF-8."
_TOO_LONG = f"a line may hold at most {MAX_LINE_CHARACTERS:,} characters. Split it."


def error_at(name: str, line: int, message: str) -> InputError:
    return InputError(f"{name}, line {line}: {message}")


def check_size(size: int, name: str) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"{name}: a file may hold at most {MAX_FILE_BYTES // 2**20} MB. Use a sample of it.")


def decode(data: bytes, name: str) -> str:
    """UTF-8, or UTF-16 by its byte order mark."""
    try:
        return webencodings.decode(data, "utf-8", errors="strict")[0]
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise error_at(name, line, _NOT_UTF8) from None


def file_text(data: bytes, name: str, *, long_lines: bool = False) -> str:
    """The file's text, every line ended by a line feed. Files joined end to end leave byte order marks inside."""
    check_size(len(data), name)
    text = decode(data, name).replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", "")
    if not text or text.isspace():
        raise error_at(name, 1, "the file is empty. Fill it in or remove it.")
    if (position := text.find("\0")) >= 0:
        raise error_at(name, text.count("\n", 0, position) + 1, _NOT_UTF8)
    if not long_lines and (long := _LONG_LINE.search(text)):
        raise error_at(name, text.count("\n", 0, long.start()) + 1, _TOO_LONG)
    return text if text.endswith("\n") else text + "\n"


def stream_lines(file: BinaryIO, name: str) -> Iterator[str]:
    """Each line without its end, from a file of any size."""
    number, rest, newlines = 1, "", io.IncrementalNewlineDecoder(None, translate=True)
    with file:
        try:
            pieces, _ = webencodings.iter_decode(iter(partial(file.readline, 2**16), b""), "utf-8", errors="strict")
            for piece in pieces:
                *lines, rest = (rest + newlines.decode(piece)).split("\n")
                for line in lines:
                    yield _checked(line, name, number)
                    number += 1
                _checked(rest, name, number)
        except UnicodeDecodeError:
            raise error_at(name, number, _NOT_UTF8) from None
    if rest or newlines.decode("", final=True):
        yield rest


def _checked(line: str, name: str, number: int) -> str:
    if len(line) > MAX_LINE_CHARACTERS or "\0" in line:
        raise error_at(name, number, _NOT_UTF8 if "\0" in line else _TOO_LONG)
    return line


def tidy(value: object) -> str:
    """A cell as stripped NFC text. Spreadsheets and data frames hold the whole number 1 as 1.0."""
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value).strip()
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None or value != value else unicodedata.normalize("NFC", str(value)).strip()


def excerpt(text: str, length: int = 60) -> str:
    """A user's text, quoted for a message: short, on one line, and with nothing that a terminal would act on."""
    shown = "".join(letter if letter.isprintable() else " " for letter in text[:length])
    return f"'{shown}…'" if len(text) > length else f"'{shown}'"
