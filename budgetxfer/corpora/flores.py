"""FLORES-200's language codes, which SIB-200 shares, and its archive."""

import io
import re
import tarfile
import zlib
from collections.abc import Collection

from budgetxfer.errors import InputError
from budgetxfer.files.text import check_size

ARCHIVE = ".tar.gz"
SPLIT = "devtest"

_CODES = {"swa": "swh_Latn", "orm": "gaz_Latn", "amh": "amh_Ethi", "tir": "tir_Ethi", "ary": "ary_Arab"}
_LANGUAGES = {code: language for language, code in _CODES.items()}


def language_of(code: str) -> str:
    return _LANGUAGES.get(code, code.removesuffix("_Latn"))


def name_among(language: str, names: Collection[str]) -> str | None:
    """What a source calls this language: its own name, its FLORES code, or ours for that code."""
    scripts = [name for name in names if re.fullmatch(rf"{re.escape(language)}_[A-Z][a-z]{{3}}", name)]
    guesses = [language, _CODES.get(language, f"{language}_Latn"), language_of(language)]
    if len(scripts) == 1:
        guesses += scripts
    return next((name for name in guesses if name in names), None)


def unpack(archive: bytes, name: str) -> dict[str, bytes]:
    """Each language's devtest file. Nothing is written to disk."""
    files = {}
    try:
        with tarfile.open(fileobj=io.BytesIO(archive), mode="r|gz") as tar:
            for member in tar:
                match = re.search(rf"/{SPLIT}/(\w+)\.{SPLIT}$", member.name)
                if match and member.isfile() and (file := tar.extractfile(member)):
                    check_size(member.size, name)
                    files[language_of(match[1])] = file.read()
    except tarfile.TarError, zlib.error, EOFError:
        raise InputError(f"{name}: the archive is damaged. Download it again.") from None
    return files
