"""`budgetxfer init`: the files that an existing Airflow needs."""

import shlex
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from budgetxfer.errors import InputError

FOLDERS = ("dags", "plugins", "data_checks")
STUDY = """\
# A study to edit. Its keys replace those of the study that it extends, which needs no dataset download.
extends: demo
name: my-study
seeds: [1, 2]

# For the real corpora, extend `quick` (a laptop) or `paper` (a GPU) instead, and choose the targets:
# targets: [ibo]

# For your own files, with paths relative to this one:
# tasks:
#   ner: {dataset: "data/{language}/{split}.conll", budgets: [250, 500]}
# similarity: text-overlap
"""


def init(directory: Annotated[Path, typer.Argument(help="Usually Airflow's home folder.", metavar="DIR")]) -> None:
    """Write the DAGs, the plugin, the data checks and a study to edit. Overwrites nothing."""
    if find_spec("airflow") is None:
        raise InputError("The DAGs need Airflow. In Budget-Xfer's checkout, run: pip install '.[airflow]'")
    directory = directory.expanduser().absolute()
    for name, content in {**_shipped_files(), Path("study.yaml"): STUDY.encode()}.items():
        print(_write_if_new(directory / name, content), directory / name)
    variables = {
        "AIRFLOW__CORE__DAGS_FOLDER": "dags",
        "AIRFLOW__CORE__PLUGINS_FOLDER": "plugins",
        "BUDGETXFER_CHECKS": "data_checks",
        "BUDGETXFER_STUDY": "study.yaml",
        "BUDGETXFER_STORE": "artifacts",
    }
    print("\nGive Airflow's processes these variables. The first two are needless if this folder is AIRFLOW_HOME.")
    for variable, entry in variables.items():
        print(f"export {variable}={shlex.quote(str(directory / entry))}")


def _shipped_files() -> dict[Path, bytes]:
    package = Path(__file__).parents[1]
    root = package if (package / "dags").is_dir() else package.parent  # a wheel, or else a checkout
    paths = sorted(path for folder in FOLDERS for path in (root / folder).rglob("*") if path.is_file())
    return {path.relative_to(root): path.read_bytes() for path in paths if path.suffix != ".pyc"}


def _write_if_new(path: Path, content: bytes) -> str:
    try:
        if path.is_file():
            return "Kept" if path.read_bytes() == content else "Kept, though it differs from ours:"
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write(content)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another folder.") from None
    return "Wrote"
