"""What the run read, what it left out and what it ran on."""

from collections.abc import Iterator

from budgetxfer.analysis.details import Details
from budgetxfer.analysis.results import CELL, Result, Results, distinct, group
from budgetxfer.analysis.table import Column, Table, Values
from budgetxfer.analysis.wording import count, duration, number, series
from budgetxfer.files.addresses import without_secrets
from budgetxfer.study.schema import PARALLEL

RESEARCH_ONLY_MODELS = "UBC-NLP/serengeti"
_PLACE: dict[str, Column] = {**{name.capitalize(): name for name in CELL}, "Seed": lambda row: str(row["seed"])}


def missing_table(results: Results) -> Table:
    values = [{**_place(cell), "reason": cell.missing_because} for cell in results.missing]
    note = "A pair that needs one of these cells is left out. The correction still counts every planned comparison."
    return Table.of("missing", "Missing cells", note, values, {**_PLACE, "Reason": "reason"}, folded=len(values) > 12)


def collapsed_table(results: Results) -> Table:
    values = [_place(cell) for cell in results.cells if cell.collapsed]
    note = "The model gave nearly everything one label. These scores stay in every mean and test."
    return Table.of("collapsed", "Collapsed runs", note, values, _PLACE, folded=len(values) > 12)


def truncated_table(details: Details) -> Table:
    """A training that several cells share is counted once."""
    values = []
    for (task, model), cells in group(details.plan.cells, "task", "model").items():
        trainings = [details.trainings[key] for key in distinct(cells, "training") if key in details.trainings]
        if truncated := sum(training.truncated for training in trainings):
            texts = sum(training.examples for training in trainings)
            values.append({"task": task, "model": model, "truncated": truncated, "texts": texts})
    columns: dict[str, Column] = {
        **{"Task": "task", "Model": "model", "Texts cut": "truncated", "Texts in all": "texts"},
        "Share cut": lambda row: number(row["truncated"] / row["texts"], ".1%"),
    }
    note = "The counts are totals over the trainings. A text counts once for each training that used it."
    return Table.of("truncated", "Texts cut at max_length", note, values, columns, grouped_by=1)


def truncation_cautions(details: Details) -> Iterator[str]:
    rows = truncated_table(details).values
    if rows:
        counts = series(
            f"{row['truncated']:,} of {row['texts']:,} for {row['task']} with {row['model']}" for row in rows
        )
        yield (
            f"Some training texts were cut at {details.study.training.max_length:,} tokens: {counts}. "
            "The model did not learn from their ends. To keep them whole, raise training.max_length in the study, "
            "or split long texts before they are labelled."
        )


def _place(cell: Result) -> Values:
    return dict(zip(CELL, cell.place, strict=True))


def barred_from_commerce(details: Details) -> list[str]:
    datasets = (dataset.provenance for dataset in details.manifest.datasets.values())
    return [
        *(dataset.title for dataset in datasets if dataset.bars_commercial_use),
        *(model.id for model in details.manifest.models.values() if model.id.startswith(RESEARCH_ONLY_MODELS)),
    ]


def run_tables(details: Details) -> Iterator[Table]:
    manifest = details.manifest
    datasets = [
        {
            "used_for": "parallel corpus" if name == PARALLEL else name,
            **dataset.provenance.model_dump(),
            "title": without_secrets(dataset.provenance.title),
        }
        for name, dataset in manifest.datasets.items()
    ]
    columns: dict[str, Column] = {
        **{"Used for": "used_for", "Dataset": "title", "Revision": "revision"},
        "Licence": _licence,
        "Credit": "credit",
    }
    yield Table.of("datasets", "Data", "", datasets, columns)

    models = [{"name": name, **model.model_dump(exclude={"is_folder"})} for name, model in manifest.models.items()]
    columns = {
        **{"Name": "name", "Model": "id", "Commit": "commit"},
        "Layers": lambda row: str(row["layers"] or "all"),
        "Licence": lambda row: "research only" if row["id"].startswith(RESEARCH_ONLY_MODELS) else "see its model card",
    }
    yield Table.of("models", "Models", "", models, columns)

    facts = [{"fact": fact, "value": value} for fact, value in _facts(details).items() if value]
    yield Table.of("run", "This run", "", facts, {"What": "fact", "Value": "value"})

    left_out = [language.model_dump() for language in details.plan.left_out]
    columns = {"Task": "task", "Language": "language", "Reason": "reason"}
    yield Table.of("left-out", "Languages left out", "", left_out, columns, grouped_by=1)

    findings = [
        {**found.model_dump(), "examples": without_secrets("; ".join(found.examples))} for found in details.findings
    ]
    columns = {name.capitalize(): name for name in ("dataset", "language", "split", "check", "count", "examples")}
    yield Table.of(
        "warnings",
        f"{count(len(findings), 'warning')} from the data checks",
        "",
        findings,
        columns,
        grouped_by=2,
        folded=True,
    )


def _licence(dataset: Values) -> str:
    licence = dataset["licence"] or "not stated"
    return f"{licence} (bars commercial use)" if dataset["bars_commercial_use"] else licence


def _facts(details: Details) -> dict[str, str]:
    trainings, new = details.trainings, set(details.plan.pending)
    versions = sorted({pair for training in trainings.values() for pair in training.versions.items()})
    seconds = {key: training.seconds for key, training in trainings.items()}
    return {
        "Run": details.run_id,
        "Started": f"{details.manifest.started:%Y-%m-%d %H:%M %Z}",
        "From start to report": duration((details.reported - details.manifest.started).total_seconds()),
        "Trainings": training_counts(details),
        "Time training in this run": duration(sum(spent for key, spent in seconds.items() if key in new)),
        "Time training, with reused work": duration(sum(seconds.values())),
        "Hardware": series(distinct(trainings.values(), "hardware"), 20),
        "Precision": series(filter(None, distinct(trainings.values(), "precision"))),
        "Versions": ", ".join(map(" ".join, dict.fromkeys([("budgetxfer", details.manifest.release), *versions]))),
    }


def training_counts(details: Details) -> str:
    needed, new = set(distinct(details.plan.cells, "training")), set(details.plan.pending)
    made = len(new & set(details.trainings))
    unfinished = f", {len(new) - made:,} unfinished" if made < len(new) else ""
    return f"{count(len(needed), 'distinct training')}: {len(needed - new):,} reused, {made:,} made anew{unfinished}"
