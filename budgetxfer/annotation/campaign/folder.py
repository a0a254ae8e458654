"""A campaign's folder or S3 prefix: the one place that knows which file holds what."""

import glob
import posixpath
import re
import secrets
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from pydantic import BaseModel

from budgetxfer.annotation.campaign.config import FILE
from budgetxfer.annotation.campaign.records import FORMAT, Batch, Point
from budgetxfer.artifacts.store import Damaged, Missing, connect
from budgetxfer.corpora import download
from budgetxfer.corpora.exports import is_hidden
from budgetxfer.errors import InputError
from budgetxfer.files.addresses import public
from budgetxfer.files.text import check_size
from budgetxfer.study.yaml_file import check_yaml_size

RETURNED, BATCHES, REVIEWS, MODEL, MERGED = "returned/", "batches/", "reviews/", "model/", "merged/"
PAGE, CONFIGURATION, STATUS, OWN_STORE = "status.html", "label-studio.xml", "records/status.json", "artifacts/"
_FORMAT_FILE, _BATCH_RECORDS, _HANDED_OUT, _POINTS = (
    "records/format.json",
    "records/batches/",
    "records/handed-out/",
    "records/curve/",
)
_OURS = (RETURNED, BATCHES, REVIEWS, MODEL, MERGED, OWN_STORE, PAGE, CONFIGURATION, FILE, "records/")


class File(NamedTuple):
    name: str  # safe to show
    data: bytes


class _FormatFile(BaseModel):
    format: int


class Folder:
    def __init__(self, address: str) -> None:
        self.is_local = "://" not in address
        self.store = connect(address.removesuffix(FILE) or ".")
        self.address = self.store.location("")
        with suppress(Missing):
            if (found := self.store.load(_FORMAT_FILE, _FormatFile).format) > FORMAT:
                problem = f"{self.address} has campaign format {found}, and this release reads {FORMAT}"
                raise InputError(f"{problem}. Upgrade budgetxfer.")

    def config_file(self) -> File:
        name = self.store.location(FILE)
        try:
            return File(name, self.store.read(FILE, lambda size: check_yaml_size(size, name, "campaign")))
        except Missing:
            raise InputError(f"There is no {name}. Write one with: budgetxfer campaign init {self.address}") from None

    def files(self, pattern: str, key: str) -> list[File]:
        """What a file's name, a folder or a pattern under this `key` of the campaign stands for."""
        if not self.is_local:
            found = self._in_bucket(pattern, key)
        elif "://" in pattern:
            found = [File(public(pattern), download.fetch(pattern))]
        else:
            found = self._on_disk(pattern)
        if not found:
            where = self.store.location(FILE)
            raise InputError(f"{where}: no file matches '{pattern}' under '{key}'. Add the files, or correct the path.")
        ours = (self.store.location(name).rstrip("/") + "/" for name in (MERGED, MODEL))
        if f"{posixpath.normpath(pattern.removeprefix(self.address))}/".startswith((MERGED, MODEL, *ours)):
            where = self.store.location(FILE)
            raise InputError(f"{where}: the campaign replaces the files in {MERGED} and {MODEL}. Move '{pattern}' out.")
        return found

    def check_is_ours(self, model: str) -> None:
        """Refuses a folder in which the campaign would replace the user's own files."""
        taken = [name for name in (MODEL, MERGED) if self.store.keys(name)]
        if self.is_local and Path(model).resolve() == Path(self.address, MODEL).resolve():
            taken = [MODEL]
        elif self.store.existing([_FORMAT_FILE]):
            return
        if taken:
            raise InputError(f"The campaign writes its own {self.store.location(taken[0])}. Rename that folder.")

    def _on_disk(self, pattern: str) -> list[File]:
        root, wanted = Path(self.address), Path(pattern).expanduser()
        if (root / wanted).is_file():
            names = [str(wanted)]
        else:
            expression = f"{glob.escape(str(wanted))}/**" if (root / wanted).is_dir() else str(wanted)
            matches = glob.glob(expression, root_dir=root, recursive=True)  # noqa: PTH207 (it takes absolute patterns)
            names = [name for name in sorted(matches) if (root / name).is_file() and _is_users(Path(name).as_posix())]
        return [File(name, download.fetch(str(root / name))) for name in names]

    def _in_bucket(self, pattern: str, key: str) -> list[File]:
        """Whoever can write to the bucket must not be able to have the worker's own files sent out as text."""
        path = PurePosixPath(pattern.removeprefix(self.address))
        if "://" in pattern.removeprefix(self.address) or path.is_absolute() or ".." in path.parts:
            raise InputError(f"{self.store.location(FILE)}: '{key}' is outside the campaign. Copy its files inside.")
        keys = self.store.keys(re.split(r"[*?\[]", str(path))[0])
        if str(path) in keys:
            return [self._read(str(path))]
        matches = (name for name in keys if fnmatchcase(name, str(path)) or name.startswith(f"{path}/"))
        return [self._read(name) for name in matches if _is_users(name) and not name.endswith("/")]

    def returned(self) -> list[File]:
        names = self.store.keys(RETURNED)
        return [self._read(name) for name in names if not is_hidden(name) and not name.endswith("/")]

    def _read(self, name: str) -> File:
        return File(name, self.store.read(name, lambda size: check_size(size, name)))

    def batches(self) -> list[Batch]:
        # Listed first, since another run may add a batch at any moment, and it writes the record before the files.
        folders = [name for name in self.store.folders(BATCHES) if name.isdecimal()]
        try:
            names = [name for name in self.store.keys(_BATCH_RECORDS) if not is_hidden(name)]
            batches = sorted((self.store.load(name, Batch) for name in names), key=lambda batch: batch.number)
        except Damaged as error:
            raise InputError(f"{error} It says what was sent, so restore it from a copy.") from None
        numbers = [batch.number for batch in batches]
        if lost := sorted({*map(int, folders), *range(1, len(numbers) + 1)} - set(numbers)):
            name = self.store.location(f"{_BATCH_RECORDS}{lost[0]:03}.json")
            raise InputError(f"{name} is missing. It says what was sent, so restore it from a copy.")
        return batches

    def add_batch(self, batch: Batch) -> None:
        """If another run has made a batch of this number, that one stands."""
        self.store.save(f"{_BATCH_RECORDS}{batch.number:03}.json", batch.model_dump(mode="json"))

    def handed_out(self) -> list[int]:
        """The batches whose files have all been written."""
        return [int(stem) for key in self.store.keys(_HANDED_OUT) if (stem := PurePosixPath(key).stem).isdecimal()]

    def claim(self, batch: Batch) -> bool:
        """Marks the batch as handed out. True for only one of any runs that try, which then announces it."""
        key, token = f"{_HANDED_OUT}{batch.number:03}.json", secrets.token_hex(8)
        self.store.save(key, token)
        return self.store.load(key, str) == token

    def points(self) -> list[Point]:
        found = []
        for key in self.store.keys(_POINTS):
            with suppress(Missing):  # the curve can do without one point
                found.append(self.store.load(key, Point))
        return found

    def add_point(self, key: str, point: Point) -> None:
        self.store.save(f"{_POINTS}{key}.json", point.model_dump(mode="json"))

    def prepare(self) -> None:
        self.store.save(_FORMAT_FILE, {"format": FORMAT})
        self.make(RETURNED)

    def make(self, *folders: str) -> None:
        for name in folders if self.is_local else ():
            Path(self.address, name).mkdir(parents=True, exist_ok=True)


def _is_users(name: str) -> bool:
    return not name.startswith(_OURS) and not is_hidden(PurePosixPath(name).name)
