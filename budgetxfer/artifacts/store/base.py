"""The store's interface, and the artifact encodings built on it."""

import gzip
import json
import logging
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from functools import cache
from os.path import commonprefix
from pathlib import PurePath

from pydantic import TypeAdapter, ValidationError

from budgetxfer.artifacts import layout
from budgetxfer.errors import InputError, WorkFailed

log = logging.getLogger(__name__)


_INCOMPRESSIBLE_BYTES = 64 * 2**20  # only weights get this large, and compressing them gains nothing
_adapter: Callable[[type], TypeAdapter] = cache(TypeAdapter)


class Missing(WorkFailed):
    """The store has nothing at this key."""


class Damaged(Missing):
    """What is at this key cannot be read. It is discarded only if the next run can make it again."""


class Store(ABC):
    """Keys are `/`-separated paths. Every write is atomic: a reader sees all of it or none."""

    @abstractmethod
    def read(self, key: str, check_size: Callable[[int], None] = lambda size: None) -> bytes:
        """Raises `Missing` if there is nothing there. `check_size` can refuse the bytes before they are fetched."""

    @abstractmethod
    def write(self, key: str, data: bytes, *, replace: bool = False) -> None:
        """The first writer wins, unless `replace` is set."""

    @abstractmethod
    def delete(self, key: str) -> None: ...

    @abstractmethod
    def keys(self, prefix: str) -> list[str]:
        """Every key that begins with `prefix`, sorted."""

    @abstractmethod
    def folders(self, prefix: str) -> list[str]:
        """The names of the folders right under `prefix`, which ends in `/`, sorted."""

    @abstractmethod
    def location(self, key: str) -> str:
        """The path or address to show to a user."""

    def existing(self, keys: Collection[str]) -> set[str]:
        """Those of `keys` that are stored, found by one listing. Pass keys of one folder."""
        return set(keys) & set(self.keys(commonprefix(list(keys)))) if keys else set()  # noqa: RUF071

    def save_bytes(self, key: str, data: bytes, *, replace: bool = False) -> None:
        """A key that ends in `.gz` is compressed, which also gives it a checksum."""
        level = int(len(data) < _INCOMPRESSIBLE_BYTES)
        self.write(key, gzip.compress(data, level, mtime=0) if key.endswith(".gz") else data, replace=replace)

    def load_bytes(self, key: str) -> bytes:
        data = self.read(key)
        try:
            # Unlike the gzip module, zlib does not take an empty file for an empty artifact.
            return zlib.decompress(data, wbits=zlib.MAX_WBITS | 16) if key.endswith(".gz") else data
        except zlib.error:
            raise self._damaged(key) from None

    def save(self, key: str, value: object, *, replace: bool = False) -> None:
        text = json.dumps(value, ensure_ascii=False, allow_nan=False, indent=None if key.endswith(".gz") else 1)
        self.save_bytes(key, text.encode(), replace=replace)

    def load[Shape](self, key: str, shape: type[Shape]) -> Shape:
        """A value of another shape is never discarded, since a later release may have written it."""
        try:
            return _adapter(shape).validate_json(self.load_bytes(key))
        except ValidationError as error:
            if error.errors()[0]["type"] == "json_invalid":
                raise self._damaged(key) from None
            raise Damaged(f"{self.location(key)} is damaged, or a later release of budgetxfer wrote it.") from None

    @staticmethod
    def _inside(key: str) -> str:
        if PurePath(key).anchor or ".." in PurePath(key).parts:
            raise InputError(f"'{key}' points outside the store.")
        return key

    def _damaged(self, key: str) -> Damaged:
        if not layout.can_be_remade(key):
            return Damaged(f"{self.location(key)} is damaged.")
        self.delete(key)
        log.warning("Discarded the damaged artifact %s", self.location(key))
        return Damaged(f"{self.location(key)} was damaged and has been discarded. Run the study again to remake it.")
