"""Reads a YAML file of settings, with errors that name the line."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import yaml
from pydantic import ValidationError

from budgetxfer.errors import InputError
from budgetxfer.files.text import decode
from budgetxfer.study.sections import KeyProblem, describe_error

MAX_BYTES = 2**20


class Document(NamedTuple):
    name: str
    root: yaml.Node
    fields: dict[str, Any]

    def line(self, trail: Sequence[Any]) -> int:
        """The line of the deepest part of `trail` that the file has."""
        node, line = self.root, self.root.start_mark.line
        for step in trail:
            if isinstance(node, yaml.MappingNode):
                found = [(key, value) for key, value in node.value if key.value == step]
            else:
                items = enumerate(node.value)
                found = [(item, item) for index, item in items if index == step and isinstance(item, yaml.Node)]
            if not found:
                break
            line, node = found[0][0].start_mark.line, found[0][1]
        return line + 1


class _Loader(yaml.SafeLoader):
    """Leaves scalars as text for the fields to type, so `no` stays a language and `2e-5` becomes a number."""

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


def check_yaml_size(size: int, name: str, what: str) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{name}: a {what} file may hold at most {MAX_BYTES // 2**20} MB. Is this the right file?")


def read_document(data: bytes, name: str, what: str, how_to_start: str) -> Document:
    text = decode(data, name)
    try:
        loader = _Loader(text)
        root = loader.get_single_node()
        fields = root and loader.construct_document(root)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        written = "".join(text.split("\n")[line - 1 : line])
        hint = next(
            (f" Put quotes around a path that holds {mark}." for mark in ("{language}", "*") if mark in written), ""
        )
        raise InputError(f"{name}, line {line}: not valid YAML: {error.problem}.{hint}") from None
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise InputError(f"{name}: not valid YAML: {error}") from None
    if not isinstance(fields, dict) or root is None:
        raise InputError(f"{name}, line 1: a {what} is a mapping of keys to values. {how_to_start}")
    return Document(name, root, fields)


def explain(error: ValidationError, documents: Sequence[Document]) -> InputError:
    """Blames the first of the documents that has the key."""
    first = error.errors()[0]
    cause = first.get("ctx", {}).get("error")
    trail = [*first["loc"], *([cause.key] if isinstance(cause, KeyProblem) else [])]
    document = next((each for each in documents if trail and trail[0] in each.fields), documents[0])
    # The last step may name one member of a union type, which is no key of the file.
    field = ".".join(part for part in first["loc"] if isinstance(part, str) and not part.startswith("constrained-"))
    where = f"{document.name}, line {document.line(trail)}"
    return InputError(f"{where}: {field + ': ' if field else ''}{describe_error(error)}")
