"""### Run a Budget-Xfer study

Reads and checks the data, measures similarity, plans the grid, trains what the store lacks and writes a report.
Open the report from **Browse > Budget-Xfer**. `budgetxfer_watch` triggers this DAG when the study's data changes.

| Red task | What to do |
| --- | --- |
| `start`, `ingest`, `validate`, `plan` | Its log names the file, the cause and the fix. Nothing was trained. |
| `similarity` | Read its log, then trigger again. |
| `base` | The trainings that start from it failed too. Read its log, then trigger again. |
| `train` | The others went on, and the report lists what is missing. Trigger again: only that is trained. |
"""
# Airflow types a task's arguments as the values that they will have when it runs.
# mypy: disable-error-code="arg-type"

from airflow.sdk import DAG, Param

from budgetxfer.orchestration import operators
from budgetxfer.orchestration.failures import retry_arguments
from budgetxfer.orchestration.runners import model_work
from budgetxfer.settings import load_settings
from budgetxfer.study.file import bundled_studies

settings = load_settings()

study = Param(
    settings.study,
    type="string",
    title="Study",
    description=f"The path of a study file, or one of: {', '.join(bundled_studies())}.",
)
narrowing = {
    name: Param(
        None,
        type=["array", "null"],
        title=f"Only these {name}",
        description="Separated by lines or commas. Empty keeps all.",
    )
    for name in operators.NARROWING
}

with DAG(
    "budgetxfer_full",
    doc_md=__doc__,
    tags=["budgetxfer"],
    params={"study": study, **narrowing},
    schedule=[operators.STUDY_DATA],
    is_paused_upon_creation=False,  # a paused DAG loses the watcher's events
    max_active_tasks=max(16, settings.max_pods),
    default_args=retry_arguments(settings),
):
    run = operators.start()
    datasets = operators.list_datasets(run)
    ingested = operators.ingest.partial(run=run).expand(job=datasets)
    validated = operators.validate.partial(run=run).expand(job=datasets)
    models = operators.list_models(run)
    measured = model_work("similarity", run, models, settings)
    planned = operators.plan(run)
    bases = model_work("base", planned, operators.list_bases(planned), settings)
    trainings = operators.list_trainings(planned)
    trained = model_work("train", planned, trainings, settings)
    reported = operators.report(planned)

    ingested >> validated >> models
    measured >> planned
    bases >> trainings
    trained >> reported
    # With the report as the only leaf, a run with a failed training would end green.
    [trained, reported] >> operators.finish(planned)
