"""Which languages to label, and how much of each, on a fixed annotation budget."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from budgetxfer.annotation.campaign.flow import run_campaign
    from budgetxfer.modeling.similarity import cosine_gap
    from budgetxfer.pipeline.flow import run_study
    from budgetxfer.pipeline.predict import predict
    from budgetxfer.selection.allocation import allocate
    from budgetxfer.selection.overlap import text_similarity
    from budgetxfer.selection.registry import strategy

__all__ = ["allocate", "cosine_gap", "predict", "run_campaign", "run_study", "strategy", "text_similarity"]

# Loaded on first use, so that importing the package costs nothing.
_HOMES = {
    "allocate": "selection.allocation",
    "cosine_gap": "modeling.similarity",
    "predict": "pipeline.predict",
    "run_campaign": "annotation.campaign.flow",
    "run_study": "pipeline.flow",
    "strategy": "selection.registry",
    "text_similarity": "selection.overlap",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'budgetxfer' has no attribute '{name}'")
    return getattr(import_module(f"budgetxfer.{_HOMES[name]}"), name)
