"""The public datasets that a study can name, pinned to a commit and to each file's checksum."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from budgetxfer.artifacts.records import Provenance
from budgetxfer.tasks import Kind


@dataclass(frozen=True)
class Entry:
    provenance: Provenance
    address: str  # of the folder that holds its files, with {revision} where the commit goes
    labels: tuple[str, ...] = ()
    repository: str | None = None  # for git, which knows its branches


_GITHUB = "https://raw.githubusercontent.com"

CATALOGUE = {
    "masakhaner2": Entry(
        Provenance(
            title="MasakhaNER 2.0",
            revision="ba5843cd08aa491d5f96a5e809e71eb9ec461391",
            licence="CC BY-NC 4.0",
            credit="The Masakhane community (Adelani et al., 2022)",
            bars_commercial_use=True,
        ),
        _GITHUB + "/masakhane-io/masakhane-ner/{revision}/MasakhaNER2.0/data",
        ("DATE", "LOC", "ORG", "PER"),
        "https://github.com/masakhane-io/masakhane-ner.git",
    ),
    "afrisenti": Entry(
        Provenance(
            title="AfriSenti",
            revision="5aec3cfcf87b59f885e98641f72e52182776429d",
            licence="CC BY 4.0",
            credit="The AfriSenti team (Muhammad et al., 2023)",
        ),
        _GITHUB + "/afrisenti-semeval/afrisent-semeval-2023/{revision}/data",
        ("negative", "neutral", "positive"),
        "https://github.com/afrisenti-semeval/afrisent-semeval-2023.git",
    ),
    "sib200": Entry(
        Provenance(
            title="SIB-200",
            revision="593cea88519930f776c1a4a1980b6a35b39dca57",
            licence="CC BY-SA 4.0",
            credit="FLORES-200's translators (NLLB Team, 2022); Adelani et al., 2023",
        ),
        _GITHUB + "/dadelani/sib-200/{revision}/data/annotated",
        ("entertainment", "geography", "health", "politics", "science/technology", "sports", "travel"),
        "https://github.com/dadelani/sib-200.git",
    ),
    "flores200": Entry(
        Provenance(
            title="FLORES-200 devtest", licence="CC BY-SA 4.0", credit="FLORES-200's translators (NLLB Team, 2022)"
        ),
        "https://dl.fbaipublicfiles.com/nllb",
    ),
}

USUAL_DATASET: dict[Kind, str] = {"ner": "masakhaner2", "classification": "afrisenti"}


@cache
def checksums(dataset: str) -> dict[str, str]:
    """Each file's path within the dataset, and its SHA-256. The list is in `sha256sum`'s format, over a mirror."""
    lines = map(str.split, Path(__file__).with_name("checksums.txt").read_text("ascii").splitlines())
    return {path.partition("/")[2]: checksum for checksum, path in lines if path.startswith(f"{dataset}/")}
