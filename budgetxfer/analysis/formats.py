"""A table as CSV, Markdown and plain text."""

import re
from textwrap import fill

from budgetxfer.analysis.table import Entry, Table
from budgetxfer.files.safe_csv import write_csv

TEXT_WIDTH = 100
_MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]|~$]")


def as_csv(table: Table) -> bytes:
    return write_csv(list(table.values[0]), (list(row.values()) for row in table.values))


def as_markdown(table: Table) -> str:
    rule = ["---:" if numeric else "---" for numeric in table.numeric]
    rows = [map(_markdown, table.header), rule, *(map(_markdown_entry, row) for _, row in table.lines())]
    grid = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    return f"**{_markdown(table.title)}**\n\n{grid}\n\n{_markdown(table.note)}".rstrip() + "\n"


def as_text(table: Table) -> str:
    return "\n\n".join([table.title, *map(_aligned, table.parts()), fill(table.note, TEXT_WIDTH)])


def _aligned(table: Table) -> str:
    rows = [
        table.header,
        *([f"{entry} (best)" if entry.best else str(entry) for entry in row] for _, row in table.lines()),
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows)


def _markdown_entry(entry: Entry) -> str:
    text = _markdown(entry.text)
    return f"{f'**{text}**' if entry.best else text} {_markdown(entry.aside)}".strip()


def _markdown(text: str) -> str:
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", " ".join(text.split())).replace("&", "&amp;").replace("<", "&lt;")
