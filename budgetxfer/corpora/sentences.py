"""Splits a line into sentences by its punctuation, in any script."""

import regex

from budgetxfer.words import Place

_END = regex.compile(r"(?P<mark>(?:\p{Sentence_Terminal}|፡፡|(?<=\p{Ethiopic} ?)::)++)[\"'’”»)\]」』]*+(?P<space>\s*+)")
_WORD = regex.compile(r"[\w'’-]+")
_OPENING = regex.compile(r"[\w\"'‘“«(¿¡@#]")
_CAPITAL_FIRST = regex.compile(r"\W*\p{Lu}")
_TITLES = "mr|mrs|ms|dr|dra|prof|sr|sra|st|mt|hon|rev|gen|gov|sen|col|lt|capt|engr|barr|alh|bw|bi|dkt|mhe|mnu|mme"
# An initial, a title, or letters with dots between them. The pattern is matched backward from the full stop.
_ABBREVIATION = regex.compile(rf"(?r)(?:\b\p{{Lu}}\p{{M}}*|\bNo|\b(?i:u?(?:{_TITLES})|vs|etc)|\w\.\w{{1,2}}) ?")
_FEWEST_WORDS = 2
_LOOK_AHEAD = 200  # characters


def split_sentences(line: str) -> list[str]:
    return [line[start:end].strip() for start, end in sentence_places(line)]


def sentence_places(line: str) -> list[Place]:
    """A fragment, such as "Wow!" or a closing emoji, stays with the sentence beside it."""
    places, start = [], 0
    for end in _END.finditer(line):
        before, after = line[start : end.start()], line[end.end() : end.end() + _LOOK_AHEAD]
        if _ends_sentence(before, end["mark"], end["space"], after):
            places.append((start, end.end()))
            start = end.end()
    return [*places, (start, len(line))]


def _ends_sentence(before: str, mark: str, space: str, after: str) -> bool:
    if not (_WORD.search(before) and _WORD.search(after)):
        return False
    if mark.strip(".!?"):  # a mark such as ። or 。 does no other job
        return True
    if not space or not _OPENING.match(after):
        return False
    if ".." in mark or before.rstrip().endswith("."):  # an ellipsis
        return False
    if mark == "." and (_ABBREVIATION.match(before) or (before.rstrip()[-1].isdigit() and after[0].isdigit())):
        return False
    if after[0].islower() and _CAPITAL_FIRST.match(before):  # this writer begins a sentence with a capital
        return False
    return all(len(_WORD.findall(part[:_LOOK_AHEAD])) >= _FEWEST_WORDS for part in (before, after))
