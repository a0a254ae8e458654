"""Settles several people's answers into one label for each sentence."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations

from budgetxfer.annotation.campaign.config import REVIEWER
from budgetxfer.annotation.campaign.returns import Answer
from budgetxfer.artifacts.records import Record
from budgetxfer.corpora.annotators import settle
from budgetxfer.tasks import METRICS, Kind

_REVIEW = re.compile(rf"{REVIEWER} (\d+)", re.IGNORECASE)


class Verdict(Record):
    label: str | None  # None for a tie
    answers: dict[str, str]  # by person, with each version where one person's files disagree
    is_reviewed: bool = False


class Agreement(Record):
    first: str
    second: str
    sentences: int
    score: float  # entity F1 of one against the other, or the share of equal classes


def merge(kind: Kind, answers: Mapping[str, Sequence[Answer]]) -> tuple[dict[str, Verdict], list[Agreement]]:
    """The result does not depend on the order of the files, nor on how often one was returned."""
    usual_users = _usual_users(answer for given in answers.values() for answer in given)
    verdicts, shared = {}, defaultdict(list)
    for sentence, given in answers.items():
        versions: dict[str, list[Answer]] = defaultdict(list)
        for answer in _without_copies([answer for answer in given if not _REVIEW.fullmatch(answer.share)]):
            versions[_person(answer, usual_users)].append(answer)
        latest = {person: _latest(its) for person, its in sorted(versions.items())}
        votes = {person: its[0].label for person, its in latest.items() if len(its) == 1}
        conflicts = {
            f"{person}, version {number} in {answer.file}": answer.label
            for person, its in latest.items()
            for number, answer in enumerate(its, 1)
            if len(its) > 1
        }
        for first, second in combinations(votes, 2):
            shared[first, second].append((votes[first], votes[second]))
        if reviewed := _review(given):
            verdicts[sentence] = Verdict(label=reviewed, answers=votes, is_reviewed=True)
        else:
            label = settle(kind, list(votes.values())) if votes and not conflicts else None
            verdicts[sentence] = Verdict(label=label, answers=votes | conflicts)
    return verdicts, [
        Agreement(first=first, second=second, sentences=len(pairs), score=_agreement(kind, pairs))
        for (first, second), pairs in sorted(shared.items())
    ]


def _review(given: Sequence[Answer]) -> str | None:
    """The newest review sheet has the last word, unless two copies of it disagree."""
    reviews = [(int(match[1]), answer.label) for answer in given if (match := _REVIEW.fullmatch(answer.share))]
    labels = {label for number, label in reviews if number == max(reviews)[0]}
    return labels.pop() if len(labels) == 1 else None


def _without_copies(given: Sequence[Answer]) -> list[Answer]:
    """An answer with no name counts only if it may be a new one: from the fullest such file, and unlike any named."""
    named = [answer for answer in given if answer.share and not answer.user.startswith("#")]
    unnamed = [answer for answer in given if answer not in named]
    sizes = Counter(answer.file for answer in unnamed)
    fullest = max(sorted(sizes), key=sizes.__getitem__, default="")
    known = {answer.label for answer in named if answer.file != fullest}
    return named + [answer for answer in unnamed if answer.file == fullest and answer.label not in known]


def _usual_users(answers: Iterable[Answer]) -> dict[str, str]:
    """The tool's user who did most of each share is taken to be the annotator that it was meant for."""
    counts = Counter((answer.share, answer.user) for answer in answers if answer.user and answer.user[0] != "#")
    return dict(sorted(counts, key=lambda pair: (counts[pair], pair)))


def _person(answer: Answer, usual_users: Mapping[str, str]) -> str:
    if answer.share and answer.user in ("", usual_users.get(answer.share)):
        return answer.share
    return f"{answer.share or 'unnamed'} ({answer.user or '#1'})"


def _latest(versions: Sequence[Answer]) -> list[Answer]:
    """One person's distinct answers. A later one replaces an earlier one only where both say when they were made."""
    newest = max(answer.updated for answer in versions)
    outdated = {answer.label for answer in versions if "" < answer.updated < newest}
    kept = (answer for answer in versions if answer.updated == newest or answer.label not in outdated)
    return list({answer.label: answer for answer in sorted(kept)}.values())


def _agreement(kind: Kind, pairs: Sequence[tuple[str, str]]) -> float:
    same = sum(first == second for first, second in pairs) / len(pairs)
    return METRICS[kind].score(*zip(*pairs, strict=True)) if kind == "ner" and same < 1 else same
