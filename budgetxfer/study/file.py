"""Reads a study from YAML: bundled names, `extends`, relative paths, and errors that name the line."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from pydantic import ValidationError

from budgetxfer.errors import InputError, unknown
from budgetxfer.files.text import decode
from budgetxfer.study.plugins import load_plugins
from budgetxfer.study.schema import NGRAMS, Study
from budgetxfer.study.sections import KeyProblem, describe_error
from budgetxfer.study.strategies import is_matrix_file

BUNDLED = Path(__file__).parents[1] / "studies"
MAX_BYTES = 2**20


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
    fields["name"] = layers[0].fields.get("name", layers[0].path.stem)
    try:
        return Study.model_validate(fields)
    except ValidationError as error:
        raise InputError(_explain(error, layers)) from None


def dump_study(study: Study) -> str:
    """YAML that loads as the same study, with nothing left to defaults or to `extends`."""
    return yaml.safe_dump(study.model_dump(mode="json", exclude_none=True), sort_keys=False, allow_unicode=True)


class _Layer(NamedTuple):
    path: Path
    root: yaml.Node
    fields: dict[str, Any]


class _Loader(yaml.SafeLoader):
    """Leaves scalars as text for the study's fields to type, so `no` stays a language and `2e-5` becomes a number."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
            if key.value in seen:
                raise yaml.MarkedYAMLError(None, None, f"the key '{key.value}' is repeated; keep one", key.start_mark)
            seen.add(key.value)
        return node


def _find(name: str, folder: Path) -> Path:
    if name in bundled_studies():
        return BUNDLED / f"{name}.yaml"
    path = folder / Path(name).expanduser()
    if not path.is_file():
        raise InputError(
            f"There is no file at {path}, and no such bundled study: {unknown('study', name, bundled_studies())}"
        )
    return path.resolve()


def _read_layers(path: Path, children: Sequence[Path] = ()) -> list[_Layer]:
    """The file, then the file that it extends, and so on."""
    if path in children:
        raise InputError(f"{children[-1]}: 'extends' goes round in a circle through {path}. Remove one link.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: a study file may hold at most {MAX_BYTES // 2**20} MB. Is this the right file?")
    text = decode(path.read_bytes(), str(path))
    try:
        loader = _Loader(text)
        root = loader.get_single_node()
        fields = root and loader.construct_document(root)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        hint = (
            " Put quotes around a path that holds {language}."
            if "{language}" in "".join(text.split("\n")[line - 1 : line])
            else ""
        )
        raise InputError(f"{path}, line {line}: not valid YAML: {error.problem}.{hint}") from None
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise InputError(f"{path}: not valid YAML: {error}") from None
    if not isinstance(fields, dict) or root is None:
        raise InputError(f"{path}, line 1: a study is a mapping of keys to values. Start with 'extends: quick'.")
    parent = fields.pop("extends", None)
    if parent is not None and not isinstance(parent, str):
        raise InputError(f"{path}, line {_line(root, ['extends'])}: 'extends' takes one study's name or path.")
    _anchor_paths(fields, path.parent)
    parents = _read_layers(_find(parent, path.parent), [*children, path]) if parent else []
    return [_Layer(path, root, fields), *parents]


def _anchor_paths(fields: dict[str, Any], folder: Path) -> None:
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


def _explain(error: ValidationError, layers: Sequence[_Layer]) -> str:
    first = error.errors()[0]
    cause = first.get("ctx", {}).get("error")
    trail = [*first["loc"], *([cause.key] if isinstance(cause, KeyProblem) else [])]
    layer = next((layer for layer in layers if trail and trail[0] in layer.fields), layers[0])
    message = describe_error(error)
    # The last step may name one member of a union type, which is no key of the file.
    field = ".".join(part for part in first["loc"] if isinstance(part, str) and not part.startswith("constrained-"))
    return f"{layer.path}, line {_line(layer.root, trail)}: {field + ': ' if field else ''}{message}"


def _line(node: yaml.Node, trail: Sequence[Any]) -> int:
    """The line of the deepest part of `trail` that the file has."""
    line = node.start_mark.line
    for step in trail:
        if isinstance(node, yaml.MappingNode):
            found = [(key, value) for key, value in node.value if key.value == step]
        else:
            found = [
                (item, item) for index, item in enumerate(node.value) if index == step and isinstance(item, yaml.Node)
            ]
        if not found:
            break
        line, node = found[0][0].start_mark.line, found[0][1]
    return line + 1
