"""Data files as they were fetched, by their checksum."""

from contextlib import suppress
from dataclasses import dataclass

from budgetxfer.artifacts import keys, layout
from budgetxfer.artifacts.store import Missing, Store


@dataclass(frozen=True)
class RawFiles:
    store: Store

    def has(self, checksum: str) -> bool:
        return bool(self.store.existing([layout.raw(checksum)]))

    def put(self, checksum: str, data: bytes) -> None:
        if not self.has(checksum):
            self.store.save_bytes(layout.raw(checksum), data)

    def load(self, checksum: str) -> bytes:
        return self.store.load_bytes(layout.raw(checksum))

    def recall(self, version: str) -> str | None:
        with suppress(Missing):
            return self.store.load(layout.fetched(keys.key("reading", file=version)), str)
        return None

    def remember(self, version: str, checksum: str) -> None:
        self.store.save(layout.fetched(keys.key("reading", file=version)), checksum)
