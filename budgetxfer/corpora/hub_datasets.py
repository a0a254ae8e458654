"""Datasets on the Hugging Face hub, with one configuration a language. `HF_TOKEN` opens a gated one."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from budgetxfer.artifacts.records import Provenance
from budgetxfer.corpora.json_and_parquet import arrow_records
from budgetxfer.errors import InputError
from budgetxfer.files.text import check_size

_ONE_AT_A_TIME = threading.Lock()  # the progress bars and file locks of `datasets` are not safe across threads


def describe(repository: str, revision: str | None) -> Provenance:
    """Resolves the revision to a commit, so that every file comes from the same one."""
    from huggingface_hub import HfApi

    if Path(repository).is_dir():
        return Provenance(title=repository)
    with _explained(repository):
        info = HfApi().dataset_info(repository, revision=revision)
    stated = info.card_data.get("license") if info.card_data else None
    licence = ", ".join(stated) if isinstance(stated, list) else stated
    return Provenance(title=repository, revision=info.sha, licence=licence)


def configurations(repository: str, commit: str | None) -> list[str]:
    import datasets

    with _explained(repository):
        return datasets.get_dataset_config_names(repository, revision=commit)


def splits(repository: str, commit: str | None, configuration: str) -> list[str]:
    import datasets

    with _explained(repository):
        return list(
            map(str, datasets.load_dataset_builder(repository, configuration, revision=commit).config.data_files)
        )


def as_json_lines(repository: str, commit: str | None, configuration: str, split: str) -> bytes:
    """The split's text and numbers. Unlike the hub's own files, these bytes change only when an example does."""
    import datasets

    with _explained(repository):
        loaded = datasets.load_dataset(repository, configuration, split=split, revision=commit)
    plain = (datasets.Value, datasets.ClassLabel)
    columns = [name for name, kind in loaded.features.items() if isinstance(getattr(kind, "feature", kind), plain)]
    table = loaded.select_columns(columns).data.table
    check_size(table.nbytes, f"{repository}/{configuration}/{split}")
    return "".join(json.dumps(row, ensure_ascii=False, default=str) + "\n" for row in arrow_records(table)).encode()


@contextmanager
def _explained(repository: str) -> Iterator[None]:
    import datasets

    datasets.config.HF_UPDATE_DOWNLOAD_COUNTS = False  # it would report each load to a third host
    try:
        with _ONE_AT_A_TIME:
            yield
    except Exception as error:  # the hub's client and `datasets` share no base class
        cause = next(filter(None, str(error).splitlines()), type(error).__name__)
        fix = "Check its id and revision. For a gated or private one, accept its terms and set HF_TOKEN."
        raise InputError(f"Cannot load the hub dataset {repository}: {cause} {fix}") from None
