"""A table as LaTeX that needs only the booktabs package, under any engine."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from budgetxfer.analysis.table import Entry, Table

ROWS_A_PAGE = 45
WRAP_AFTER = 36  # characters

_SHRINK_TO_FIT = r"\ifdefined\resizebox\ifdim\wd0>\linewidth\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi\usebox0"
_SYMBOLS = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    # At the start of a row, these would be read as arguments of the line break before them.
    **{character: f"{{{character}}}" for character in "[*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    "−": "$-$",
    "–": r"\textendash{}",
    "±": r"$\pm$",
    "Δ": r"$\Delta$",
    "†": r"\dag{}",
    "‡": r"\ddag{}",
    "§": r"\S{}",
    "¶": r"\P{}",
}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030c\u0323\u0327", "`'^~=u.\"vdc", strict=True))


def as_latex(table: Table) -> str:
    """A float cannot cross pages, so a long table becomes several."""
    floats = [
        _float(replace(part, rows=part.rows[start : start + ROWS_A_PAGE]))
        for part in table.parts()
        for start in range(0, len(table.rows), ROWS_A_PAGE)
    ]
    return "% Needs \\usepackage{booktabs}. With graphicx too, a wide table shrinks to fit.\n" + "\\clearpage\n".join(
        floats
    )


def _float(table: Table) -> str:
    lines = [
        r"\begin{table}",
        r"\centering\footnotesize\setlength{\tabcolsep}{4pt}",
        rf"\caption{{{escape(f'{table.title}. {table.note}')}}}\smallskip",
        rf"\sbox0{{\begin{{tabular}}{{{''.join(_alignments(table))}}}",
        r"\toprule",
        " & ".join(map(escape, table.header)) + r" \\",
        r"\midrule",
        *(("\\midrule\n" if opens else "") + " & ".join(map(_entry, row)) + r" \\" for opens, row in table.lines()),
        r"\bottomrule",
        r"\end{tabular}}",
        _SHRINK_TO_FIT,
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _alignments(table: Table) -> Iterator[str]:
    columns = zip(*table.rows, strict=True)
    wraps = [any(len(entry.text) > WRAP_AFTER and " " in entry.text for entry in column) for column in columns]
    for numeric, wrap in zip(table.numeric, wraps, strict=True):
        yield "r" if numeric else rf"p{{{0.5 / sum(wraps):.2f}\linewidth}}" if wrap else "l"


def _entry(entry: Entry) -> str:
    text = rf"\textbf{{{escape(entry.text)}}}" if entry.best else escape(entry.text)
    return rf"{text} {{\scriptsize {escape(entry.aside)}}}" if entry.aside else text


def escape(text: str) -> str:
    return re.sub("-(?=-)", "-{}", "".join(map(_character, " ".join(text.split()))))


@lru_cache(maxsize=4096)
def _character(character: str) -> str:
    if character in _SYMBOLS:
        return _SYMBOLS[character]
    if not character.isprintable():
        return ""
    base, *marks = list(unicodedata.normalize("NFD", character))
    if base.isascii() and (not marks or base.isalpha()) and all(mark in _ACCENTS for mark in marks):
        for mark in marks:
            base = f"\\{_ACCENTS[mark]}{{{base}}}"
        return base
    # pdfLaTeX stops at a letter that it has no font for, so it is given the code point instead.
    return rf"\ifdefined\Umathchar {character}\else{{[U+{ord(character):04X}]}}\fi{{}}"
