"""Runs the file that holds a user's own strategies. Only a setting can name it, so a study never runs code."""

import sys
from functools import cache
from pathlib import Path
from types import ModuleType

from budgetxfer.errors import InputError, in_users_code
from budgetxfer.settings import load_settings


def load_plugins() -> None:
    if location := load_settings().plugins:
        path = Path(location).expanduser().absolute()
        if not path.is_file():
            raise InputError(f"BUDGETXFER_PLUGINS: there is no file at {path}. Give the path of one Python file.")
        _run_once(str(path), path.stat().st_mtime_ns)


@cache
def _run_once(file: str, changed_at: int) -> None:
    module = sys.modules["budgetxfer_plugin"] = ModuleType("budgetxfer_plugin")
    module.__file__ = file
    with in_users_code(file, "the plugin could not be loaded"):
        exec(compile(Path(file).read_bytes(), file, "exec"), vars(module))
