"""The store's layout: the one place that knows which key holds what."""

from hashlib import sha256
from urllib.parse import quote, unquote

FORMAT_FILE = "format.json"
STUDIES = "studies/"
MAX_SEGMENT = 255  # bytes in a file's name, on most file systems and some S3 servers


def segment(name: str, suffix: str = "", *, shorten: bool = True) -> str:
    """A user's name for something, as one harmless path segment. A long one becomes its start and its hash."""
    escaped = _escape(name) + suffix
    if len(escaped) <= MAX_SEGMENT or not shorten:
        return escaped
    # An escaped name holds no dot, so it cannot be mistaken for a shortened one.
    return f"{_escape(name[:15])}.{sha256(name.encode()).hexdigest()}{suffix}"


def _escape(name: str) -> str:
    return quote(name, safe="").replace(".", "%2E")


def name_in(segment: str) -> str:
    """The name to show for a segment, or as much of it as the segment holds."""
    start, shortened, _ = segment.partition(".")
    return f"{unquote(start)}…" if shortened else unquote(start)


def can_be_remade(key: str) -> bool:
    """Artifacts that are keyed by their content can. A run's own files, the pointers and the format file cannot."""
    return key.endswith(".gz") and not key.startswith("runs/")


def raw(file_hash: str) -> str:
    return f"raw/{file_hash}.gz"


def fetched(key: str) -> str:
    return f"fetched/{key}.json.gz"


def reading(key: str) -> str:
    return f"readings/{key}.json.gz"


def corpus(fingerprint: str) -> str:
    return f"corpora/{fingerprint}.json.gz"


def validation(key: str) -> str:
    return f"validations/{key}.json.gz"


def embedding(key: str) -> str:
    return f"embeddings/{key}.npy.gz"


def similarity(key: str) -> str:
    return f"similarities/{key}.json.gz"


def sample(training: str) -> str:
    return f"samples/{training}.json.gz"


def training(key: str) -> str:
    return f"trainings/{key}.json.gz"


def weights(training: str) -> str:
    return f"weights/{training}.safetensors.gz"


def base(training: str) -> str:
    return f"bases/{training}.safetensors.gz"


def prediction(key: str) -> str:
    return f"predictions/{key}.json.gz"


def refusal(campaign: str) -> str:
    """Why Airflow last refused the campaign at this address."""
    return f"refusals/{sha256(campaign.encode()).hexdigest()}.json"


def in_run(run_id: str, name: str) -> str:
    return f"runs/{run_id}/{name}"


def pointer(study: str, name: str, *, shorten: bool = True) -> str:
    """`latest` names the study's last complete run, and `started` its last run over the whole grid.

    `refused` is no run: it has the data with which a run could not start.
    """
    return f"{STUDIES}{segment(study, shorten=shorten)}/{name}.json"
