"""A throwaway Airflow on SQLite with the checkout's DAGs, driven through its command line."""

import json
import os
import sqlite3
import subprocess
import sys
from collections import Counter
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psutil

ROOT = Path(__file__).parents[2]
BIN = Path(sys.executable).parent


class AirflowHome:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir(exist_ok=True)
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("AIRFLOW")} | {
            "AIRFLOW_HOME": str(folder),
            "AIRFLOW__CORE__DAGS_FOLDER": str(ROOT / "dags"),
            "AIRFLOW__CORE__PLUGINS_FOLDER": str(ROOT / "plugins"),
            "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
            "AIRFLOW__DATABASE__SQL_ALCHEMY_POOL_ENABLED": "false",  # else Airflow ends on a traceback of its own
            "OMP_NUM_THREADS": "1",
        }
        migration = self.run("airflow", "db", "migrate")
        assert migration.returncode == 0, migration.stdout

    def run(self, program, *arguments, **env):
        """The finished process, with its errors in `stdout` too."""
        return subprocess.run(
            [BIN / program, *arguments],
            env=self.env | {name: str(value) for name, value in env.items()},
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=1800,
        )

    @contextmanager
    def service(self, *arguments):
        """Runs for the length of the block, and is then killed with all its children, as in a crash."""
        with (self.folder / f"{arguments[0]}.log").open("a") as log:
            process = subprocess.Popen([BIN / "airflow", *arguments], env=self.env, stdout=log, stderr=log)
            try:
                yield
            finally:
                for member in [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]:
                    with suppress(psutil.NoSuchProcess):
                        member.kill()
                process.wait()

    def test_dag(self, conf, *options, dag="budgetxfer_full", **env):
        result = self.run("airflow", "dags", "test", dag, "--conf", json.dumps(conf), *options, **env)
        print(result.stdout)  # pytest shows it if the test fails
        return result

    def tasks(self, task_id):
        """(state, tries, label) for each try of each instance of a task in the last DAG run."""
        query = """
            SELECT state, try_number, rendered_map_index FROM task_instance
            WHERE task_id = ? AND run_id = (SELECT run_id FROM dag_run ORDER BY id DESC LIMIT 1)
        """
        with closing(sqlite3.connect(self.folder / "airflow.db")) as database:
            return database.execute(query, [task_id]).fetchall()

    def states(self, task_id):
        return Counter(state for state, _, _ in self.tasks(task_id))

    def all_states(self, task_id):
        """The same, over every DAG run."""
        with closing(sqlite3.connect(self.folder / "airflow.db")) as database:
            rows = database.execute("SELECT state FROM task_instance WHERE task_id = ?", [task_id])
            return Counter(state for (state,) in rows)
