"""`plan`: what a study would train, and for how long."""

import json
from typing import Any

from budgetxfer.cli.options import AsJson, Models, Seeds, Strategies, StudyName, Targets


def plan(
    study: StudyName,
    targets: Targets = None,
    models: Models = None,
    strategies: Strategies = None,
    seeds: Seeds = None,
    as_json: AsJson = False,
) -> None:
    """Show a study's allocations, what is cached and what would be trained. Trains nothing."""
    from budgetxfer.pipeline.estimate import estimate
    from budgetxfer.pipeline.flow import prepare
    from budgetxfer.settings import load_settings

    run = prepare(
        study, load_settings(), only_planning=True, targets=targets, models=models, strategies=strategies, seeds=seeds
    )
    pending, trainings = set(run.plan.pending), len(run.plan.trainings())
    summary: dict[str, Any] = {
        "study": run.study.name,
        "cells": [
            {
                **cell.model_dump(exclude={"prediction", "entities", "unlabelled"}, exclude_none=True),
                "examples": cell.examples,
                "budget_use": (cell.words if run.study.tasks[cell.task].unit == "words" else cell.examples)
                / cell.budget,
                "cached": cell.training not in pending,
            }
            for cell in run.plan.cells
        ],
        "left_out": [entry.model_dump() for entry in run.plan.left_out],
        "trainings": trainings,
        "cached": trainings - len(pending),
        "pending": len(pending),
        "estimates": [entry._asdict() for entry in estimate(run)],
    }
    if run.plan.bases:
        summary["bases"] = [base.model_dump() for base in run.plan.bases]
    print(json.dumps(summary, indent=1, ensure_ascii=False) if as_json else "\n".join(_lines(summary)))


def _lines(summary: dict[str, Any]) -> list[str]:
    rows: dict[str, dict[tuple[str, str], list[dict[str, Any]]]] = {}
    for cell in summary["cells"]:
        heading = "{task} with {model}, target {target}, budget {budget:,}".format(**cell)
        sources = ", ".join(f"{language} {count}" for language, count in cell["allocation"].items())
        rows.setdefault(heading, {}).setdefault((cell["strategy"], sources), []).append(cell)
    width = max(len(cell["strategy"]) for cell in summary["cells"])
    lines = []
    for heading, allocations in rows.items():
        lines += [heading, f"  {'strategy':<{width}}  used  cached  sources"]
        for (strategy, sources), cells in allocations.items():
            cached = f"{sum(cell['cached'] for cell in cells)}/{len(cells)}"
            varies = sum(name == strategy for name, _ in allocations) > 1
            seeds = f"  (seed {', '.join(str(cell['seed']) for cell in cells)})" if varies else ""
            lines.append(f"  {strategy:<{width}}  {cells[0]['budget_use']:4.0%}  {cached:>6}  {sources}{seeds}")
        lines.append("")
    for base in summary.get("bases", ()):
        total, languages = sum(base["allocation"].values()), ", ".join(base["allocation"])
        lines.append(f"Base for {base['task']} with {base['model']}: {total:,} free sentences of {languages}")
    lines += ["Left out of {task}: {language}, {reason}".format(**entry) for entry in summary["left_out"]]
    counts = "{trainings:,} trainings: {cached:,} cached, {pending:,} to train.".format(**summary)
    lines.append(f"{len(summary['cells']):,} cells share {counts}")
    return lines + [_estimate(**entry) for entry in summary["estimates"]]


def _estimate(model: str, trainings: int, hours: float | None, hardware: str | None) -> str:
    if hours is None:
        return f"{model}: {trainings:,} to train. No time estimate: the store has no training of this model to go by."
    time = f"{hours:.1f} hours" if hours >= 1 else f"{max(1, round(hours * 60))} min"
    return f"{model}: {trainings:,} to train, in about {time} on one {hardware}; less if they stop early."
