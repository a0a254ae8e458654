"""Finds the data checks' suites, and words a failure. Neither needs Great Expectations."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from budgetxfer.artifacts.records import Finding
from budgetxfer.corpora.download import fetch
from budgetxfer.errors import InputError
from budgetxfer.files.text import decode

_PACKAGE = Path(__file__).parents[1]
_SHOWN = 5


class Suite(NamedTuple):
    location: str
    text: str


def load_suite(kind: str, folder: str | None) -> Suite:
    """A wheel carries the bundled suites inside the package, and a checkout beside it."""
    bundled = _PACKAGE / "data_checks" if (_PACKAGE / "data_checks").is_dir() else _PACKAGE.parent / "data_checks"
    location = f"{folder or bundled}/{kind}.json"
    return Suite(location, decode(fetch(location), location))


def describe(finding: Finding) -> str:
    where = ", ".join(filter(None, (finding.dataset, finding.language, finding.split)))
    heading = f"{where}: {finding.check} ({finding.count:,})".removeprefix(": ")
    return "\n  ".join([heading, *finding.examples])


def stop_if_fatal(findings: Sequence[Finding]) -> None:
    if fatal := [finding for finding in findings if finding.fatal]:
        rest = [f"... and {len(fatal) - _SHOWN} more."] if len(fatal) > _SHOWN else []
        raise InputError("\n".join(["The data failed its checks.", *map(describe, fatal[:_SHOWN]), *rest]))
