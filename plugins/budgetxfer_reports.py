"""Adds Browse > Budget-Xfer to Airflow's UI."""

from airflow.api_fastapi.app import API_ROOT_PATH
from airflow.plugins_manager import AirflowPlugin

from budgetxfer.orchestration.viewer import app


class BudgetXferPlugin(AirflowPlugin):
    name = "budgetxfer"
    fastapi_apps = [{"name": "Budget-Xfer", "app": app, "url_prefix": "/budgetxfer"}]  # noqa: RUF012
    external_views = [  # noqa: RUF012
        {
            "name": "Budget-Xfer",
            "href": f"{API_ROOT_PATH}budgetxfer/",
            "url_route": "budgetxfer",
            "destination": "nav",
            "category": "browse",
        }
    ]
