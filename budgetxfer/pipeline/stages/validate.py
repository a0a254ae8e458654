"""Checks a dataset's examples, and stops the run if they are unfit to train on."""

import logging

from budgetxfer.artifacts import keys, layout
from budgetxfer.artifacts.records import Finding, Reading, StoredCorpus
from budgetxfer.artifacts.runs import Run, load_examples
from budgetxfer.artifacts.store import Store
from budgetxfer.corpora.corpus import Corpus
from budgetxfer.corpora.labels import declared_labels
from budgetxfer.corpora.suites import load_suite, stop_if_fatal
from budgetxfer.settings import Settings

log = logging.getLogger(__name__)


def validate(run: Run, dataset: str, settings: Settings) -> None:
    kind, source = run.study.datasets[dataset]
    suite, labels, corpora = load_suite(kind, settings.checks), declared_labels(source), run.corpora(dataset)
    task = run.study.tasks.get(dataset)
    roles = (sorted(run.study.targets_of(dataset)), task.sources) if task else ((), None)
    inputs = [corpus.model_dump() for corpus in corpora]
    key = layout.validation(
        keys.key("validation", dataset=dataset, corpora=inputs, suite=suite.text, labels=labels, roles=roles)
    )
    if not run.store.existing([key]):
        # Imported here because Great Expectations takes seconds to load, and a cached run does not need it.
        from budgetxfer.corpora.checks import check_files
        from budgetxfer.corpora.facts import File, Roles

        files = [File(each.language, each.split, each.location, _load(run.store, each)) for each in corpora]
        found = check_files(dataset, kind, files, suite, Roles(*roles), labels)
        run.store.save(key, [finding.model_dump() for finding in found])
    findings = run.store.load(key, list[Finding])
    run.store.save(run.dataset_key("findings", dataset), [finding.model_dump() for finding in findings], replace=True)
    stop_if_fatal(findings)
    log.info("Checked %s: passed with %d warnings", dataset, len(findings))


def _load(store: Store, corpus: StoredCorpus) -> Corpus:
    reading = store.load(layout.reading(corpus.reading), Reading)
    return Corpus(load_examples(store, corpus.fingerprint), reading.lines, reading.notes, reading.ids)
