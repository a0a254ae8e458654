"""A run that trains one model on examples that the caller brings. Its `base` and `train` stages are a study's."""

from collections.abc import Sequence

from budgetxfer.artifacts import keys
from budgetxfer.artifacts.records import Base, Cell, Plan, Sample
from budgetxfer.artifacts.runs import Run, load_examples, save_examples
from budgetxfer.artifacts.store import Store
from budgetxfer.corpora.sources import freeze_free_labels
from budgetxfer.pipeline.free_labels import FreeLabels
from budgetxfer.pipeline.stages import ingest, validate
from budgetxfer.pipeline.stages.plan import pending_trainings, save_sample
from budgetxfer.pipeline.task_plan import save_unlabelled
from budgetxfer.selection.sources import Sources
from budgetxfer.settings import Settings
from budgetxfer.study.schema import Study
from budgetxfer.tasks import Example


def plan_one_model(
    store: Store,
    study: Study,
    settings: Settings,
    campaign: str,
    *,
    examples: list[Example],
    labels: list[str],
    unlabelled: Sequence[str],
    to_predict: Sequence[str],
) -> Run:
    """The study has one of everything. The plan has no cell if there is neither an example nor a base to start from.

    `labels` are the head's. No copy of `unlabelled` or `to_predict` reaches the base.
    """
    run = ingest.start(store, study, settings, narrowed=True, campaign=campaign, freeze=freeze_free_labels)
    [(name, task)], [(model, frozen)], [target], [seed] = (
        study.tasks.items(),
        run.manifest.models.items(),
        study.targets,
        study.seeds,
    )
    bases = [_base(run, name, model, [*unlabelled, *to_predict], settings)] if task.free_labels else []
    cells = []
    if examples or (bases and not frozen.is_built_in):
        base = bases[0].training if bases else None
        text = save_unlabelled(store, unlabelled, target) if frozen.is_built_in and unlabelled else None
        digests = keys.example_digests(examples)
        key = keys.training_key(task.kind, digests, frozen.fingerprint, study.training, seed, base, text, labels)
        rows = {target: list(range(len(examples)))}
        save_sample(store, key, Sample(corpora={target: save_examples(store, examples)}, rows=rows))
        cell = Cell(
            task=name,
            model=model,
            target=target,
            budget=len(examples),
            strategy=study.strategies[0].label,
            seed=seed,
            allocation={target: len(examples)} if examples else {},
            words=sum(len(example.text.split()) for example in examples),
            training=key,
            prediction=keys.prediction_key(key, keys.fingerprint(list(to_predict))),
            base=base,
            unlabelled=text,
            labels=labels,
        )
        cells.append(cell)
    tests = {name: {target: save_examples(store, [Example(text, "") for text in to_predict])}}
    pending = pending_trainings(store, cells)
    run.save("plan.json.gz", Plan(cells=cells, pending=pending, tests=tests, similarities=[], left_out=[], bases=bases))
    return run


def _base(run: Run, name: str, model: str, kept_out: Sequence[str], settings: Settings) -> Base:
    task = run.study.tasks[name]
    ingest.ingest(run, name)
    if not task.dataset.name or task.dataset.revision:  # a catalogued dataset's pinned files are known to be sound
        validate.validate(run, name, settings)
    stored = {corpus.language: corpus.fingerprint for corpus in run.corpora(name) if corpus.examples}
    training = {language: load_examples(run.store, fingerprint) for language, fingerprint in stored.items()}
    sources = Sources(task.kind, {language: [text for text, _ in rows] for language, rows in training.items()})
    free = FreeLabels(run, name, sources, kept_out)
    base = free.base(model, {language: keys.example_digests(training[language]) for language in free.rows})
    save_sample(run.store, base.training, Sample(corpora={code: stored[code] for code in free.rows}, rows=free.rows))
    return base
