"""Bytes to text, for every file that a user supplies."""

import webencodings

from budgetxfer.errors import InputError


def decode(data: bytes, name: str) -> str:
    """UTF-8, or UTF-16 by its byte order mark."""
    try:
        return webencodings.decode(data, "utf-8", errors="strict")[0]
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}, line {line}: the file is not UTF-8 text. Save it again as UTF-8.") from None
