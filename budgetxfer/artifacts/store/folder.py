"""A store in a local folder."""

import os
import uuid
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from budgetxfer.artifacts.store.base import Missing, Store

_UNFINISHED = ".unfinished"


class FolderStore(Store):
    def __init__(self, folder: str | Path) -> None:
        self.root = Path(folder).expanduser().absolute()

    def read(self, key: str, check_size: Callable[[int], None] = lambda size: None) -> bytes:
        try:
            with self._path(key).open("rb") as file:
                check_size(os.fstat(file.fileno()).st_size)
                return file.read()
        except FileNotFoundError, NotADirectoryError, IsADirectoryError:
            raise Missing(f"There is nothing at {self.location(key)}.") from None

    def write(self, key: str, data: bytes, *, replace: bool = False) -> None:
        path = self._path(key)
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(uuid.uuid4().hex + _UNFINISHED)
        try:
            with draft.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            if not replace:
                # A link fails if the name is taken. Some mounted drives have no links, and get a rename instead.
                with suppress(OSError):
                    path.hardlink_to(draft)
            if replace or not path.exists():
                draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    def delete(self, key: str) -> None:
        self._path(key).unlink(missing_ok=True)

    def keys(self, prefix: str) -> list[str]:
        walk = os.walk(self._path(prefix.rpartition("/")[0]))
        found = (Path(folder, name).relative_to(self.root).as_posix() for folder, _, names in walk for name in names)
        return sorted(key for key in found if key.startswith(prefix) and not key.endswith(_UNFINISHED))

    def folders(self, prefix: str) -> list[str]:
        return sorted(path.name for path in self._path(prefix).glob("*/"))

    def location(self, key: str) -> str:
        return str(self._path(key))

    def existing(self, keys: Collection[str]) -> set[str]:
        """Local reads are cheap and local files do get cut short, so each is checked as well."""
        sound = set()
        for key in keys:
            with suppress(Missing):
                self.load_bytes(key)
                sound.add(key)
        return sound

    def _path(self, key: str) -> Path:
        return self.root / self._inside(key)
