"""The F1 that the Budget-Xfer paper reports in its Tables 2 and 3, for the cells that a study repeats."""

from collections.abc import Mapping
from itertools import product

from budgetxfer.analysis.results import Panel
from budgetxfer.study.schema import COSINE_GAP, Dataset, Study
from budgetxfer.study.strategies import StrategyConfig

MODEL = "UBC-NLP/serengeti"
TARGETS = ("hau", "yor", "swa")
BUDGETS = {"masakhaner2": (10_000, 15_000), "afrisenti": (5_000, 10_000)}
# Each row runs over the targets at the low budget, then at the high one.
F1 = {
    "masakhaner2": {
        "all-from-best": (0.643, 0.526, 0.698, 0.635, 0.504, 0.688),
        "top-k-proportional": (0.689, 0.550, 0.743, 0.701, 0.566, 0.733),
        "random-k": (0.706, 0.546, 0.801, 0.713, 0.564, 0.783),
        "diversity-aware": (0.716, 0.490, 0.790, 0.711, 0.493, 0.779),
    },
    "afrisenti": {
        "all-from-best": (0.199, 0.196, 0.553, 0.262, 0.208, 0.553),
        "top-k-proportional": (0.570, 0.466, 0.469, 0.529, 0.418, 0.485),
        "random-k": (0.542, 0.347, 0.373, 0.548, 0.355, 0.420),
        "diversity-aware": (0.574, 0.428, 0.505, 0.550, 0.414, 0.518),
    },
}


def published(study: Study, panel: Panel) -> Mapping[tuple[int, str, str], float]:
    """By budget, strategy label and target. Empty unless the model, the data and the recipe are the paper's."""
    task, model = study.tasks[panel.task], study.models[panel.model]
    dataset = task.dataset.name or ""
    is_the_papers = (
        dataset in F1
        and task.dataset == Dataset(name=dataset)
        and (task.sources, task.test_limit, model.id, model.layers) == (None, None, MODEL, None)
        and set(study.training.model_dump(exclude_defaults=True)) <= {"precision"}
    )
    return {
        (budget, strategy.label, target): f1
        for strategy in study.strategies
        if is_the_papers and strategy.name in F1[dataset] and _chooses_as_the_paper(study, strategy)
        for (budget, target), f1 in zip(product(BUDGETS[dataset], TARGETS), F1[dataset][strategy.name], strict=True)
    }


def _chooses_as_the_paper(study: Study, strategy: StrategyConfig) -> bool:
    similarity = (study.measure_of(strategy), study.parallel.name, study.parallel_limit)
    same_similarity = study.measure_of(strategy) is None or similarity == (COSINE_GAP, "flores200", None)
    return same_similarity and strategy.has_default_options
