"""Datasets on the Hugging Face hub, with one configuration a language. `HF_TOKEN` opens a gated one."""

import json
import logging
import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from budgetxfer.artifacts.records import Provenance
from budgetxfer.corpora.json_and_parquet import arrow_records
from budgetxfer.errors import InputError, WorkFailed
from budgetxfer.files.network import TRY_AGAIN, is_passing
from budgetxfer.files.text import check_size

log = logging.getLogger(__name__)

Shards = dict[str, dict[str, list[str]]]  # language -> split -> files

_CONVERTED = "refs/convert/parquet"
_SHARD = re.compile(r"([^/]+)/([^/]+)/\d+\.parquet")
_ONE_AT_A_TIME = threading.Lock()  # the progress bars and file locks of `datasets` are not safe across threads


def describe(repository: str, revision: str | None) -> Provenance:
    """Resolves the revision to a commit, so that every file comes from the same one."""
    if Path(repository).is_dir():
        return Provenance(title=repository)
    with _explained(repository):
        info = _info(repository, revision)
    stated = (info.get("cardData") or {}).get("license")
    licence = ", ".join(stated) if isinstance(stated, list) else stated
    if f"{repository.rpartition('/')[2]}.py" in _files(info):
        info = _conversion(repository, revision)
    return Provenance(title=repository, revision=info["sha"], licence=licence)


def _conversion(repository: str, revision: str | None) -> dict[str, Any]:
    cause = f"The hub dataset {repository} is made by a loading script, and such scripts are never run."
    fix = "Download its files and give their 'path', or name a dataset of the catalogue."
    if revision not in (None, "main"):
        raise InputError(f"{cause} The hub converts only its newest revision to Parquet. Remove 'revision'.")
    try:
        with _explained(repository):
            info = _info(repository, _CONVERTED)
    except InputError:
        info = {}
    if not _shards(info):
        raise InputError(f"{cause} The hub has no Parquet conversion of it. {fix}")
    log.info("%s The hub's Parquet conversion is read instead.", cause)
    return info


def _info(repository: str, revision: str | None) -> dict[str, Any]:
    """`HfApi.dataset_info` would give up at the first busy answer, where `http_backoff` waits as it is asked to."""
    from huggingface_hub import HfApi
    from huggingface_hub.utils import build_hf_headers, hf_raise_for_status, http_backoff, validate_repo_id

    validate_repo_id(repository)
    path = f"{repository}/revision/{quote(revision, safe='')}" if revision else repository
    response = http_backoff("GET", f"{HfApi().endpoint}/api/datasets/{path}", headers=build_hf_headers())
    hf_raise_for_status(response)
    return response.json()


def _files(info: Mapping[str, Any]) -> list[str]:
    return [sibling["rfilename"] for sibling in info.get("siblings") or ()]


def _shards(info: Mapping[str, Any]) -> Shards:
    """Empty unless this is a conversion, which has a folder for each language and split, and no card."""
    shards: Shards = {}
    for name in sorted(_files(info)) if "README.md" not in _files(info) else ():
        if match := _SHARD.fullmatch(name):
            shards.setdefault(match[1], {}).setdefault(match[2], []).append(name)
    return shards


@cache
def _converted(repository: str, commit: str | None) -> Shards:
    return _shards(_info(repository, commit)) if commit else {}


def configurations(repository: str, commit: str | None) -> list[str]:
    import datasets

    with _explained(repository):
        return list(_converted(repository, commit)) or datasets.get_dataset_config_names(repository, revision=commit)


def splits(repository: str, commit: str | None, configuration: str) -> list[str]:
    import datasets

    with _explained(repository):
        if shards := _converted(repository, commit):
            return list(shards[configuration])
        builder = datasets.load_dataset_builder(repository, configuration, revision=commit)
        return list(map(str, builder.config.data_files))


def as_json_lines(repository: str, commit: str | None, configuration: str, split: str) -> bytes:
    """The split's text and numbers. Unlike the hub's own files, these bytes change only when an example does."""
    import datasets
    from huggingface_hub import hf_hub_download

    with _explained(repository):
        if shards := _converted(repository, commit):
            names = shards[configuration][split]
            paths = [hf_hub_download(repository, name, repo_type="dataset", revision=commit) for name in names]
            loaded = datasets.Dataset.from_parquet(paths)
        else:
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
        if is_passing(error):
            raise WorkFailed(f"Cannot reach the hub dataset {repository}: {cause} {TRY_AGAIN}") from None
        fix = "Check its id and revision. For a gated or private one, accept its terms and set HF_TOKEN."
        raise InputError(f"Cannot load the hub dataset {repository}: {cause} {fix}") from None
