"""### Rerun the study when its data changes

Compares the data of `BUDGETXFER_STUDY` with what the study's last run started from, and triggers `budgetxfer_full`
if they differ. A skipped task means that nothing has changed; a green one lists the changes in its log.
"""

from airflow.sdk import DAG

from budgetxfer.orchestration import operators
from budgetxfer.orchestration.failures import retry_arguments
from budgetxfer.settings import load_settings

settings = load_settings()

with DAG(
    "budgetxfer_watch",
    doc_md=__doc__,
    tags=["budgetxfer"],
    schedule=settings.watch_schedule,
    catchup=False,
    max_active_runs=1,
    is_paused_upon_creation=True,  # a run can cost GPU hours, so someone must ask for them
    default_args=retry_arguments(settings),
):
    operators.look_for_changes()
