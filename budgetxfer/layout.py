"""The store's layout: the one place that knows which key holds what."""

from urllib.parse import quote


def segment(name: str) -> str:
    """A user's name for something, as one harmless path segment."""
    return quote(name, safe="").replace(".", "%2E")


def raw(file_hash: str) -> str:
    return f"raw/{file_hash}.gz"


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


def prediction(key: str) -> str:
    return f"predictions/{key}.json.gz"


def in_run(run_id: str, name: str) -> str:
    return f"runs/{run_id}/{name}"


def pointer(study: str, name: str) -> str:
    """`latest` names the study's last complete run, and `started` its last run over the whole grid."""
    return f"studies/{segment(study)}/{name}.json"
