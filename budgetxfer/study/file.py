"""Reads a study from YAML: bundled names, `extends` and relative paths."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from budgetxfer.errors import InputError, unknown
from budgetxfer.study.plugins import load_plugins
from budgetxfer.study.schema import NGRAMS, Study
from budgetxfer.study.strategies import is_matrix_file
from budgetxfer.study.yaml_file import Document, check_yaml_size, explain, read_document

BUNDLED = Path(__file__).parents[1] / "studies"


def bundled_studies() -> list[str]:
    return sorted(path.stem for path in BUNDLED.glob("*.yaml"))


def load_study(name_or_path: str | Path) -> Study:
    """A bundled study by its name, or a study file by its path."""
    load_plugins()
    layers = _read_layers(_find(str(name_or_path), Path()))
    fields: dict[str, Any] = {}
    for layer in reversed(layers):
        inherited, own = fields.get("training"), layer.fields.get("training")
        if "tasks" in layer.fields:
            fields.pop("caveat", None)  # it spoke of the data that is being replaced
        fields |= layer.fields
        if isinstance(inherited, dict) and isinstance(own, dict):
            fields["training"] = inherited | own
    # A study that took its parent's name would also take over its parent's `latest` report.
    fields["name"] = layers[0].fields.get("name", Path(layers[0].name).stem)
    try:
        return Study.model_validate(fields)
    except ValidationError as error:
        raise explain(error, layers) from None


def dump_study(study: Study) -> str:
    """YAML that loads as the same study, with nothing left to defaults or to `extends`."""
    return yaml.safe_dump(study.model_dump(mode="json", exclude_none=True), sort_keys=False, allow_unicode=True)


def _find(name: str, folder: Path) -> Path:
    if name in bundled_studies():
        return BUNDLED / f"{name}.yaml"
    path = folder / Path(name).expanduser()
    if not path.is_file():
        raise InputError(
            f"There is no file at {path}, and no such bundled study: {unknown('study', name, bundled_studies())}"
        )
    return path.resolve()


def _read_layers(path: Path, children: Sequence[Path] = ()) -> list[Document]:
    """The file, then the file that it extends, and so on."""
    if path in children:
        raise InputError(f"{children[-1]}: 'extends' goes round in a circle through {path}. Remove one link.")
    check_yaml_size(path.stat().st_size, str(path), "study")
    layer = read_document(path.read_bytes(), str(path), "study", "Start with 'extends: quick'.")
    parent = layer.fields.pop("extends", None)
    if parent is not None and not isinstance(parent, str):
        raise InputError(f"{path}, line {layer.line(['extends'])}: 'extends' takes one study's name or path.")
    anchor_paths(layer.fields, path.parent)
    parents = _read_layers(_find(parent, path.parent), [*children, path]) if parent else []
    return [layer, *parents]


def anchor_paths(fields: dict[str, Any], folder: Path) -> None:
    """Make paths relative to the file that names them, so a study means the same from any working folder."""

    def anchor(section: Any, key: str, is_path: Any) -> None:
        value = section.get(key) if isinstance(section, dict) else None
        if isinstance(value, str) and "://" not in value and is_path(value):
            section[key] = str((folder / Path(value).expanduser()).resolve())

    def is_folder(value: str) -> bool:
        return value.startswith((".", "~")) or (value != NGRAMS and (folder / value).is_dir())

    def entries(key: str) -> list[Any]:
        section = fields.get(key)
        return list(section.values()) if isinstance(section, dict) else section if isinstance(section, list) else []

    for section, key in [(fields, "parallel"), *((task, "dataset") for task in entries("tasks"))]:
        anchor(section, key, lambda value: "{language}" in value)
        anchor(isinstance(section, dict) and section.get(key), "path", bool)
    for section in [fields, *entries("strategies")]:
        anchor(section, "similarity", is_matrix_file)
    for name, model in fields["models"].items() if isinstance(fields.get("models"), dict) else ():
        anchor(fields["models"], name, is_folder)
        anchor(model, "id", is_folder)
