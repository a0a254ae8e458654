"""Where artifacts live: a folder or an S3 prefix, behind one small interface."""

from pydantic import BaseModel, Field

from budgetxfer.artifacts import layout
from budgetxfer.artifacts.store.base import Damaged, Missing, Store
from budgetxfer.artifacts.store.folder import FolderStore
from budgetxfer.errors import InputError

__all__ = ["FORMAT", "Damaged", "Missing", "Store", "connect", "open_store"]

# Raise this, and add a tested migration, for any change that would stop an older store from opening whole.
FORMAT = 1


class _FormatFile(BaseModel):
    format: int = Field(strict=True, ge=1)


def connect(address: str) -> Store:
    """Any folder or `s3://` prefix, such as a mirror. Writes nothing."""
    if address.startswith("s3://"):
        from budgetxfer.artifacts.store.s3 import S3Store  # boto3 is slow to import

        return S3Store(address)
    if "://" in address:
        raise InputError(f"'{address}' is neither a folder nor an s3://bucket/prefix address.")
    return FolderStore(address)


def open_store(address: str) -> Store:
    """An artifact store, refused if a later release wrote it. Writes and deletes nothing."""
    store = connect(address)
    try:
        found = store.load(layout.FORMAT_FILE, _FormatFile).format
    except Damaged as error:
        example = f'{{"format": {FORMAT}}}'
        fix = f"Check that this is a Budget-Xfer store. If so, restore the file. This release writes {example} in it."
        raise InputError(f"{error} {fix}") from None
    except Missing:
        return store
    if found > FORMAT:
        raise InputError(f"{address} has store format {found}, and this release reads {FORMAT}. Upgrade budgetxfer.")
    return store
