"""### Carry each annotation campaign forward

Looks at the campaigns under `BUDGETXFER_CAMPAIGNS`. For each one with a new or changed file, it trains the model,
scores it and writes the batch that is due. Open the status from **Browse > Budget-Xfer**. A skipped `look` means that
nothing has changed.

| Red task | What to do |
| --- | --- |
| `look`, `begin` | Its log names the file, the cause and the fix. It is tried again when a file changes. |
| `base`, `train`, `finish` | Read its log. The next look tries again, and no label is lost. |
"""
# Airflow types a task's arguments as the values that they will have when it runs.
# mypy: disable-error-code="arg-type"

from airflow.sdk import DAG, Param

from budgetxfer.orchestration import campaign_operators as operators
from budgetxfer.orchestration.failures import retry_arguments
from budgetxfer.orchestration.runners import model_work_of_runs
from budgetxfer.settings import load_settings

settings = load_settings()

params = {
    "campaign": Param(None, type=["string", "null"], title="Only this campaign", description="Its folder's name."),
    "next": Param(False, type="boolean", title="Write the next batch now", description="Even if the last is not back."),
}

with DAG(
    "budgetxfer_campaign",
    doc_md=__doc__,
    tags=["budgetxfer"],
    params=params,
    schedule=settings.campaign_schedule,
    catchup=False,
    max_active_runs=1,
    is_paused_upon_creation=not settings.campaigns,
    default_args=retry_arguments(settings),
):
    due = operators.look()
    runs = operators.begin.expand(job=due)
    bases = model_work_of_runs("base", operators.list_bases(runs), settings)
    trainings = operators.list_trainings(runs)
    trained = model_work_of_runs("train", trainings, settings)
    rounds = operators.list_rounds(runs)
    finished = operators.finish.expand_kwargs(rounds)

    bases >> trainings
    trained >> rounds
    [due, runs, finished] >> operators.done()
