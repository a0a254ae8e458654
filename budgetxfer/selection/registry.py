"""The table of strategies. The study's schema, the plan, `recommend` and the report all read it."""

import inspect
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_args, get_type_hints

import numpy as np
from pydantic import BaseModel, ConfigDict, create_model

from budgetxfer.errors import InputError, in_users_code, unknown
from budgetxfer.selection.candidates import Candidates

Need = Literal["similarity", "target_text", "target_labels", "free_labels"]

_NAME = re.compile(r"\w[\w.-]{0,79}")
_RESERVED_OPTIONS = {"name", "label", "similarity"}  # the study's own keys


@dataclass(frozen=True)
class Strategy:
    name: str
    function: Callable[..., Iterable[int]]  # (candidates, budget, seed, **options) -> rows
    options: type[BaseModel]
    needs: frozenset[Need]
    is_built_in: bool
    counts: Callable[..., dict[str, int]] | None = None  # for one that only says how much of each language to sample
    control_for: str | None = None  # the strategy that the report also compares this one with
    rival: str | None = None  # the strategy that takes the same candidates at random

    @property
    def is_advice(self) -> bool:
        """Whether a lead might spend money this way."""
        return not self.control_for and "free_labels" not in self.needs

    def select(self, candidates: Candidates, budget: int, seed: int, options: Mapping[str, object]) -> np.ndarray:
        """The picked rows, in the order of picking."""
        values = dict(self.options.model_validate(options))
        if self.is_built_in:
            return self._checked(self.function(candidates, budget, seed, **values), candidates, budget)
        with in_users_code(inspect.unwrap(self.function).__code__.co_filename, f"the strategy '{self.name}' failed"):
            rows = self.function(candidates, budget, seed, **values)
            rows = list(rows) if isinstance(rows, Iterable) else rows
        return self._checked(rows, candidates, budget)

    def _checked(self, picks: object, candidates: Candidates, budget: int) -> np.ndarray:
        def refuse(problem: str) -> InputError:
            return InputError(f"The strategy '{self.name}' {problem}")

        if not isinstance(picks, np.ndarray) and not _are_whole_numbers(picks):
            raise refuse("must return row numbers, such as [0, 5, 2].")
        rows = np.asarray(picks)
        if (outside := rows[(rows < 0) | (rows >= len(candidates))]).size:
            raise refuse(f"picked row {outside[0]}, which is out of range. The rows are 0 to {len(candidates) - 1}.")
        rows = rows.astype(np.int32)
        if (repeated := np.flatnonzero(np.bincount(rows) > 1)).size:
            raise refuse(f"picked row {repeated[0]} more than once. Return each row only once.")
        fix = "Return candidates.fill(rows, budget) to keep only the rows that fit."
        if (cost := candidates.cost(rows)) > budget:
            raise refuse(f"went over the budget: its rows cost {cost:,.0f} and the budget is {budget:,}. {fix}")
        used = np.bincount(candidates.language_ids[rows], candidates.cap_use[rows], len(candidates.codes))
        if (over := np.flatnonzero(used > candidates.caps)).size:
            raise refuse(f"went over the cap of '{candidates.codes[over[0]]}'. {fix}")
        return rows


def _are_whole_numbers(picks: object) -> bool:
    return isinstance(picks, list) and all(type(row) is int or isinstance(row, np.integer) for row in picks)


STRATEGIES: dict[str, Strategy] = {}


def strategy[Function: Callable[..., Any]](
    name: str, *, needs: Collection[Need] = (), rival: str | None = None
) -> Callable[[Function], Function]:
    """Add `function(candidates, budget, seed)`, which returns the rows to label, to the table of strategies.

    The function's keyword-only parameters are its options in a study. `needs` says what it reads beside the
    candidates: a `similarity` or the `target_text`. With `target_labels`, the candidates are the target's own
    sentences. No strategy ever sees a label. The report says how large a budget `rival` needs to match this one.
    """
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise InputError('A strategy needs a name of letters, digits and hyphens, as in @strategy("shortest-first").')
    wanted = frozenset([needs] if isinstance(needs, str) else needs)
    if strange := sorted(wanted - set(get_args(Need))):
        raise InputError(f"The strategy '{name}' has an {unknown('need', strange[0], get_args(Need))}")

    def add(function: Function) -> Function:
        if not inspect.isfunction(function):
            raise InputError(f"The strategy '{name}' must be a function of the candidates, a budget and a seed.")
        is_built_in = function.__module__.startswith("budgetxfer.")
        register(Strategy(name, function, options_of(function), wanted, is_built_in, rival=rival))  # type: ignore[arg-type]
        return function

    return add


def register(entry: Strategy) -> None:
    """A user's own strategy may be defined again, as happens in a notebook."""
    if entry.name in STRATEGIES and STRATEGIES[entry.name].is_built_in:
        raise InputError(f"'{entry.name}' is a built-in strategy. Give yours another name.")
    STRATEGIES[entry.name] = entry


def options_of(function: Callable[..., Any]) -> type[BaseModel]:
    types = get_type_hints(function, include_extras=True)
    fields: dict[str, Any] = {}
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is not parameter.KEYWORD_ONLY:
            continue
        if name in _RESERVED_OPTIONS or parameter.default is parameter.empty:
            rule = f"An option needs a default, and a name other than {', '.join(sorted(_RESERVED_OPTIONS))}."
            raise InputError(f"'{name}' cannot be an option of {function.__name__}. {rule}")
        fields[name] = (types.get(name, type(parameter.default)), parameter.default)
    return create_model("Options", __config__=ConfigDict(allow_inf_nan=False), **fields)


def find_strategy(name: str) -> Strategy:
    if name not in STRATEGIES:
        hint = "For a strategy of your own, set BUDGETXFER_PLUGINS to its file."
        raise InputError(f"{unknown('strategy', name, STRATEGIES)} {hint}")
    return STRATEGIES[name]
