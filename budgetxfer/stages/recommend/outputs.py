"""A recommendation's files: the plan, the work order, and a study that tests the strategy."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from budgetxfer.errors import InputError
from budgetxfer.safe_csv import write_csv
from budgetxfer.selection.advice import Advice, Line, Request
from budgetxfer.study import PAPER_STRATEGIES, TEXT_OVERLAP

PLAN_COLUMNS = ("language", "sentences", "words", "cost", "reason")


def summary(request: Request, advice: Advice) -> dict[str, Any]:
    lines = advice.lines
    return {
        "target": request.target,
        "strategy": request.strategy,
        "budget": {"amount": float(request.budget.amount), "unit": request.budget.unit},
        "languages": [dict(zip(PLAN_COLUMNS, _plan_row(line), strict=True)) for line in lines],
        "sentences": sum(len(line.sentences) for line in lines),
        "words": sum(line.words for line in lines),
        "cost": float(sum(line.cost or 0 for line in lines)) if request.prices else None,
        "coverage": round(advice.coverage, 6),
        "notes": advice.notes,
    }


def write_files(request: Request, advice: Advice, folder: Path, *, overwrite: bool = False) -> list[Path]:
    """Refuses to replace a file that differs, since labels may have been typed into it."""
    ready = [line for line in advice.lines if request.is_labelled(line.language)]
    to_label = [line for line in advice.lines if not request.is_labelled(line.language)]
    files = {
        folder / "plan.csv": write_csv(PLAN_COLUMNS, map(_plan_row, advice.lines)),
        folder / "work-order.csv": _sentence_list(to_label),
        folder / "already-labelled.csv": _sentence_list(ready),
        folder / "study.yaml": _study(request, to_label or ready).encode(),
    }
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give --to a folder.")
    for path, data in files.items():
        if path.exists() and not overwrite and path.read_bytes() != data:
            raise InputError(f"{path} exists and differs from this plan. Choose another folder, or pass --overwrite.")
    folder.mkdir(parents=True, exist_ok=True)
    for path, data in files.items():
        path.write_bytes(data)
    return list(files)


def _plan_row(line: Line) -> tuple[object, ...]:
    return line.language, len(line.sentences), line.words, None if line.cost is None else float(line.cost), line.reason


def _sentence_list(lines: Sequence[Line]) -> bytes:
    rows = (
        (line.language, rank, len(text.split()), text, None)
        for line in lines
        for rank, text in enumerate(line.sentences, 1)
    )
    return write_csv(("language", "rank", "words", "text", "label"), rows)


def _study(request: Request, lines: Sequence[Line]) -> str:
    """Scores need labels, so a target that has none is stood in for by the plan's largest sources that do."""
    dataset, labelled = request.testbed
    stand_ins = [line.language for line in lines if line.language in labelled][:2] or list(labelled[:2])
    is_labelled = request.target in labelled
    budget = sum(len(line.sentences) for line in lines)
    study = {
        "extends": "coverage-ner" if request.kind == "ner" else "coverage-sentiment",
        "name": f"plan-for-{request.target}"[:80],
        "caveat": (
            "This study tests the plan's strategy and size, without its prices and caps."
            + f" It has no labels to score '{request.target}' on, so other targets stand in." * (not is_labelled)
        ),
        "targets": [request.target] if is_labelled else stand_ins,
        "tasks": {request.kind: {"dataset": dataset, "budgets": [budget]}},
        "similarity": TEXT_OVERLAP,
        "strategies": [*PAPER_STRATEGIES, "coverage"],
        "seeds": [request.seed, (request.seed + 1) % 2**32],
    }
    return yaml.safe_dump(study, sort_keys=False, allow_unicode=True, default_flow_style=None, width=120)
