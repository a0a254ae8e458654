"""A recommendation's files: the plan, the work order, a campaign that carries it out, and a study that tests it."""

import os
import shlex
from collections.abc import Sequence
from decimal import ROUND_UP, Decimal
from pathlib import Path
from typing import Any

import yaml

from budgetxfer.annotation.advice import Advice, Line, Request
from budgetxfer.annotation.campaign import config
from budgetxfer.corpora.work_order import write_work_order
from budgetxfer.errors import InputError
from budgetxfer.files.safe_csv import write_csv
from budgetxfer.selection.registry import STRATEGIES
from budgetxfer.study.schema import TEXT_OVERLAP
from budgetxfer.study.training import FREE_LABELS
from budgetxfer.tasks import Kind

PLAN_COLUMNS = ("language", "sentences", "words", "cost", "reason")
HOW_TO_LABEL: dict[Kind, str] = {
    "ner": (
        "In work-order.csv, fill `label` with one tag for each space-separated word of `text`, `length` tags in all: "
        "for 'Ama Owusu left Accra .' write 'B-PER I-PER O B-LOC O'. `budgetxfer check` reads the filled file."
    ),
    "classification": "In work-order.csv, fill `label` with one class a row. `budgetxfer check` reads the filled file.",
}


def summary(request: Request, advice: Advice, files: Sequence[Path] = ()) -> dict[str, Any]:
    lines = advice.lines
    return {
        "target": request.target,
        "strategy": request.strategy,
        "budget": {"amount": float(request.budget.amount), "unit": request.budget.unit},
        "languages": [dict(zip(PLAN_COLUMNS, _plan_row(line), strict=True)) for line in lines],
        **amounts(advice.to_label),
        "free": amounts(advice.free),
        "cost": float(sum(line.cost or 0 for line in lines)) if request.has_sheet else None,
        "coverage": round(advice.coverage, 6),
        "notes": notes(request, advice, files),
        "files": list(map(str, files)),
    }


def notes(request: Request, advice: Advice, files: Sequence[Path]) -> list[str]:
    if files and advice.to_label:
        campaigns = [
            f"To have '{request.target}' labelled in batches, with a model and its F1 after each, check the labels in "
            f"{path.name} and run: budgetxfer campaign run {shlex.quote(str(path.parent))}"
            for path in files
            if path.name == config.FILE
        ]
        return [*advice.notes, *campaigns, HOW_TO_LABEL[request.kind]]
    return advice.notes


def amounts(lines: Sequence[Line]) -> dict[str, int]:
    return {"sentences": sum(len(line.sentences) for line in lines), "words": sum(line.words for line in lines)}


def write_files(request: Request, advice: Advice, folder: Path, *, overwrite: bool = False) -> list[Path]:
    """Refuses to replace a file that differs, since labels may have been typed into it."""
    files = {
        folder / "plan.csv": write_csv(PLAN_COLUMNS, map(_plan_row, advice.lines)),
        folder / "work-order.csv": _sentence_list(advice.to_label, "label"),
        folder / "already-labelled.csv": _sentence_list(advice.free),
    }
    if request.testbed:
        files[folder / "study.yaml"] = _study(request, advice.to_label or advice.free).encode()
    if own := next((line for line in advice.to_label if line.language == request.target), None):
        files[folder / config.FILE] = _campaign(request, own, folder)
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


def _sentence_list(lines: Sequence[Line], *to_fill: str) -> bytes:
    return write_work_order({line.language: line.sentences for line in lines}, *to_fill)


def _campaign(request: Request, line: Line, folder: Path) -> bytes:
    """A campaign that buys as much of the target as the plan does."""

    def from_folder(location: str) -> str:
        return (
            location if "://" in location else os.path.relpath(Path(location).expanduser().resolve(), folder.resolve())
        )

    budget: dict[str, float] = {"sentences": len(line.sentences)}
    if request.budget.unit == "words":
        budget = {"words": line.words}
    elif request.budget.unit == "money":
        price = request.prices[request.target]
        rate = {"price_per_word": price.per_word} if price.per_word else {"price_per_sentence": price.per_sentence}
        # In whole cents, since a number such as 12.345 could be read as thousands.
        money = price.of(len(line.sentences), line.words).quantize(Decimal("0.01"), ROUND_UP)
        budget = {key: float(amount) for key, amount in {"money": money, **rate}.items()}
    text, *labelled = map(from_folder, request.files)
    return config.starter(
        request.target,
        request.kind,
        language=request.target[:80],
        labels=request.labels or config.USUAL_LABELS[request.kind],
        text=text,
        budget=budget,
        labelled=labelled,
        columns=request.text_column and {"text": request.text_column},
    )


def _study(request: Request, lines: Sequence[Line]) -> str:
    name, size = f"plan-for-{request.target}"[:80], amounts(lines)
    task: dict[str, object] = {"dataset": request.testbed, "budgets": [size["sentences"]]}
    study = {
        "extends": "coverage-ner" if request.kind == "ner" else "coverage-sentiment",
        "name": name,
        "caveat": "This study tests the plan's strategy and size on a dataset's text, without the prices and caps.",
        "targets": [request.target],
        "tasks": {request.kind: task},
        "similarity": TEXT_OVERLAP,
        "seeds": [request.seed, (request.seed + 1) % 2**32],
    }
    if not any(line.language == request.target for line in lines):
        rivals = [
            name
            for name, its in STRATEGIES.items()
            if its.is_built_in and its.is_advice and "target_labels" not in its.needs
        ]
        study["strategies"] = list(dict.fromkeys([*rivals, request.strategy]))
    elif request.kind == "ner":
        study["extends"] = "target-ner"
        task |= {"unit": "words", "budgets": [size["words"]], "free_labels": FREE_LABELS}
    else:
        study["extends"] = "target-sentiment"
    return yaml.safe_dump(study, sort_keys=False, allow_unicode=True, default_flow_style=None, width=120)
