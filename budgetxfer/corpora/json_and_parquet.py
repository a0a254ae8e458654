"""JSON Lines and Parquet, whose records become the same rows that a sheet gives."""

import io
import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from budgetxfer.errors import InputError
from budgetxfer.files.table import Headers, Row, Table, find_columns, missing_column
from budgetxfer.files.text import check_size, error_at, file_text, tidy

Record = tuple[int, Mapping[str, Any]]


def read_records(records: Iterable[Record], name: str, columns: Headers, optional: Collection[str] = ()) -> list[Row]:
    records = list(records)
    titles = list(dict.fromkeys(title for _, record in records for title in record))
    positions = find_columns(titles, columns)
    for column in columns if records else ():
        if column not in positions and column not in optional:
            raise missing_column(name, records[0][0], titles, column, columns[column])
    table = Table(name)
    for line, record in records:
        if any(value is not None and value != "" for value in record.values()):
            table.add(line, {column: record.get(titles[position]) for column, position in positions.items()})
    return table.rows


def json_records(data: bytes, name: str) -> Iterator[Record]:
    """One object a line, or one list of objects, which are then numbered as if they were."""
    is_list = bool(re.match(r'\s*\[(?!\s*")', file_text(data, name, long_lines=True)))
    text = file_text(data, name, long_lines=is_list)
    lines = ((number, line) for number, line in enumerate(text.split("\n"), 1) if tidy(line))
    values = enumerate(_parse(text, name, 1), 1) if is_list else ((at, _parse(line, name, at)) for at, line in lines)
    for number, value in values:
        if isinstance(value, list) and list(map(type, value)) == [str, dict]:  # spaCy's pair of a text and its labels
            value = {"text": value[0], **value[1]}
        if not isinstance(value, dict):
            raise error_at(name, number, 'this is not a JSON object. Write each example as {"text": ..., ...}.')
        yield number, value


def _parse(text: str, name: str, line: int) -> Any:
    try:
        value = json.loads(text, strict=False)
        if "\\ud" in text.lower():
            json.dumps(value, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        problem = f"not valid JSON ({error.msg}: column {error.colno}). Put one whole object on each line."
        raise error_at(name, line + error.lineno - 1, problem) from None
    except UnicodeEncodeError:
        raise error_at(name, line, "a \\u escape is half of a character, perhaps of a cut emoji. Remove it.") from None
    except ValueError, RecursionError:
        raise error_at(name, line, "a value is too long or too deeply nested to read. Remove it.") from None
    return value


def parquet_records(data: bytes, name: str) -> Iterator[Record]:
    import pyarrow
    from pyarrow import parquet

    check_size(len(data), name)
    try:
        file = parquet.ParquetFile(io.BytesIO(data))
        check_size(sum(file.metadata.row_group(at).total_byte_size for at in range(file.num_row_groups)), name)
        return enumerate(arrow_records(file.read()), 1)
    except pyarrow.ArrowException, OSError, UnicodeDecodeError:
        raise InputError(f"{name}: this is not a readable Parquet file. Write it again.") from None


def arrow_records(table: Any) -> list[dict[str, Any]]:
    """An Arrow table's rows. Class ids become names where `datasets` recorded them."""
    records = table.to_pylist()
    if b"huggingface" in (table.schema.metadata or {}):
        from datasets import Features

        for column, feature in Features.from_arrow_schema(table.schema).items():
            if names := getattr(getattr(feature, "feature", feature), "names", None):
                for record in records:
                    record[column] = _named(record[column], names)
    return records


def _named(value: Any, names: list[str]) -> Any:
    """An id of -1 marks an example whose label is withheld."""
    if isinstance(value, list):
        return [_named(item, names) for item in value]
    return names[value] if value is not None and 0 <= value < len(names) else None
