"""Reads the target's text, the sources and the prices that a recommendation rests on."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from decimal import Decimal
from pathlib import Path, PurePath

from budgetxfer.annotation.advice import Request
from budgetxfer.annotation.price_sheet import read_prices
from budgetxfer.corpora import download
from budgetxfer.corpora.catalogue import CATALOGUE, USUAL_DATASET, checksums
from budgetxfer.corpora.corpus import Corpus
from budgetxfer.corpora.labels import labels_in
from budgetxfer.corpora.readers import read_corpus, read_with_columns
from budgetxfer.corpora.sentences import split_sentences
from budgetxfer.corpora.sources import read_corpora
from budgetxfer.errors import InputError, unknown
from budgetxfer.files.addresses import public
from budgetxfer.files.numbers import Notation, is_number
from budgetxfer.files.text import excerpt
from budgetxfer.selection.prices import UNPRICED, Budget, Price, Unit
from budgetxfer.selection.registry import find_strategy
from budgetxfer.selection.sources import without_copies
from budgetxfer.selection.strategies import recommended
from budgetxfer.settings import Settings
from budgetxfer.study.plugins import load_plugins
from budgetxfer.study.schema import Columns, Dataset
from budgetxfer.tasks import Example, Kind

_NO_TRAINING_TEXT = {"orm", "tir"}
PARAGRAPH = 80  # words


def read_budget(amounts: Mapping[Unit, str | None]) -> Budget:
    given = [(unit, text) for unit, text in amounts.items() if text is not None]
    if len(given) != 1:
        raise InputError("Give exactly one budget: --sentences, --words or --money.")
    [(unit, text)] = given
    if not (is_number(text) and re.fullmatch(r"[-+\d\s.,eE]+", text)):
        raise InputError(f"--{unit} must be a number with no unit, such as 1000, not {excerpt(text)}.")
    try:
        number = Notation(points=frozenset("."), currencies=frozenset()).read(text, may_be_thousands=True)
    except ValueError as problem:
        raise InputError(f"--{unit}: {problem}") from None
    amount = Decimal(f"{number:.15g}")
    if unit != "money" and amount != amount.to_integral_value():
        raise InputError(f"--{unit} must be a whole number, not {text}.")
    return Budget(amount, unit)


def read_request(
    kind: Kind,
    target_file: str,
    budget: Budget,
    settings: Settings,
    *,
    target: str | None = None,
    text_format: str | None = None,
    sources: Sequence[str] = (),
    price_sheet: str | None = None,
    strategy: str | None = None,
    seed: int = 42,
    labelled_files: Sequence[str] = (),
    text_column: str | None = None,
) -> Request:
    load_plugins()
    if strategy and not find_strategy(strategy).is_advice:
        raise InputError(
            f"{strategy} is only for comparison in studies, not a way to spend a budget. Choose another strategy."
        )
    if budget.unit == "money" and not price_sheet:
        raise InputError("A budget in money needs prices. Give a sheet with --prices.")
    notes: list[str] = []
    corpus = _read(target_file, text_format, text_column)
    target_text = _sentences(corpus, kind, public(target_file), notes)
    examples = [example for file in labelled_files for example in _labelled(file, kind, text_column)]
    labelled = [example.text for example in examples]
    sources = sources or [USUAL_DATASET[kind]]
    texts, origins = _read_sources(sources, kind, settings, notes)
    target = _target_name(target, PurePath(target_file), texts)
    published = {language for language, source in origins.items() if source == USUAL_DATASET[kind]}

    notes += _licence_notes(sources)
    if target in published:
        notes.append(f"The dataset already has {len(texts[target]):,} labelled '{target}' sentences. Use them too.")
        labelled += texts[target]
    texts.pop(target, None)
    _refuse_copies(target, target_text, texts)
    texts[target] = target_text
    prices = dict.fromkeys(published - {target}, Price())
    if price_sheet:
        prices |= read_prices(download.fetch(price_sheet), public(price_sheet), texts)
        if unpriced := [language for language in texts if language not in prices and language != target]:
            notes.append(f"Left out, since the sheet gives no price: {', '.join(unpriced)}.")
        texts = {code: text for code, text in texts.items() if code in prices}
    if not texts:
        raise InputError(f"No language has both text and a price. Give '{target}' a row in the price sheet.")
    for_sale = [code for code in texts if not prices.get(code, UNPRICED).is_free]
    texts |= {code: without_copies(texts[code], labelled) for code in for_sale}
    strategy = strategy or recommended(kind, for_sale, target)
    if "target_labels" in find_strategy(strategy).needs and target not in texts:
        raise InputError(f"{strategy} labels the target itself. Give '{target}' a row in the price sheet.")
    return Request(
        kind=kind,
        target=target,
        target_text=target_text,
        sources=texts,
        prices=prices,
        has_sheet=bool(price_sheet),
        budget=budget,
        strategy=strategy,
        seed=seed,
        testbed=_testbed(kind, target, origins),
        labelled=labelled,
        notes=notes,
        published=published - {target},
        files=[target_file, *labelled_files],
        labels=sorted({name for example in examples for name in labels_in(kind, example.label)}),
        text_column=text_column,
    )


def _target_name(given: str | None, path: PurePath, sources: Collection[str]) -> str:
    if not given and path.stem not in sources and path.parent.name in sources:
        raise InputError(f"The target text is in a folder named after the source '{path.parent.name}'. Add --target.")
    name = given or path.stem
    return next((language for language in sources if language.casefold() == name.casefold()), name)


def _labelled(location: str, kind: Kind, text_column: str | None) -> list[Example]:
    """A row of a work order that was left empty has no label, so it may be picked again."""
    corpus = read_with_columns(download.fetch(location), public(location), kind, Columns(text=text_column))
    if not (examples := [example for example in corpus.examples if example.label]):
        raise InputError(f"{public(location)} has no labelled sentence. Give --labelled a file that was filled in.")
    return examples


def _sentences(corpus: Corpus, kind: Kind, name: str, notes: list[str]) -> list[str]:
    """What is picked, counted and priced. A labelled example stays whole, and so does a row that gets one class."""
    texts = [text for text, _ in corpus.examples]
    if corpus.unit == "example":
        if kind == "ner":
            _refuse_paragraphs(name, texts)
        return texts
    lines = [split_sentences(text) for text in texts]
    several = sum(len(line) > 1 for line in lines)
    if kind != "ner" and corpus.unit == "row":
        if several:
            notes.append(
                f"{name} has more than one sentence in {several:,} of its {len(texts):,} rows. A row gets one class, "
                "so the plan counts and prices it once. To pay by the sentence, give a text file instead of a table."
            )
        return texts
    if kind != "ner" and 2 * several <= len(lines):
        # These are tweets or the like, and a tweet of two sentences still gets one class.
        lines = [line if len(line) > 2 else [text] for line, text in zip(lines, texts, strict=True)]
    sentences = [sentence for line in lines for sentence in line]
    _refuse_paragraphs(name, sentences)
    if len(sentences) > len(texts):
        notes.append(
            f"{name} has more than one sentence on a line, so its {len(texts):,} lines were split into "
            f"{len(sentences):,} sentences. Each is counted and priced on its own."
        )
    return sentences


def _refuse_paragraphs(name: str, lines: Sequence[str]) -> None:
    lengths = [line.count(" ") + 1 for line in lines]
    if 2 * sum(length for length in lengths if length > PARAGRAPH) > sum(lengths):
        raise InputError(
            f"{name}: most of the text is in lines of over {PARAGRAPH} words, which look like paragraphs. "
            "A plan counts and prices sentences, so put one sentence on each line."
        )


def _refuse_copies(target: str, target_text: Sequence[str], sources: Mapping[str, Sequence[str]]) -> None:
    own = set(target_text)
    for language, sentences in sources.items():
        shared = len(own.intersection(sentences))
        if 2 * shared > min(len(own), len(sentences)) > 0:
            raise InputError(
                f"The source '{language}' has {shared:,} of the same sentences as the target, '{target}'. "
                f"If they are one language, give --target {language}. Otherwise leave that source out."
            )


def _read(location: str, file_format: str | None = None, text_column: str | None = None) -> Corpus:
    data, columns = download.fetch(location), Columns(text=text_column)
    return read_corpus(data, public(location), "text", columns, download.suffix(location), file_format)


def _read_sources(
    sources: Sequence[str], kind: Kind, settings: Settings, notes: list[str]
) -> tuple[dict[str, list[str]], dict[str, str]]:
    """Each language's sentences, and the source that it came from."""
    texts: dict[str, list[str]] = {}
    origins = {}
    for source in sources:
        for language, corpus in _read_source(source, settings):
            if language in texts:
                raise InputError(f"Two sources are both named '{language}'. Give one as NAME=FILE, or leave it out.")
            if sentences := _sentences(corpus, kind, f"The source '{language}'", notes):
                texts[language], origins[language] = sentences, source
    return texts, origins


def _read_source(source: str, settings: Settings) -> list[tuple[str, Corpus]]:
    path = Path(source).expanduser()
    if source in CATALOGUE or "{language}" in source:
        dataset = Dataset(name=source) if source in CATALOGUE else Dataset(path=source)
        split = "train" if dataset.name or "{split}" in source else "all"
        return list(read_corpora(dataset, "text", split, settings).items())
    if path.exists():
        files = sorted(path.glob("[!.~]*")) if path.is_dir() else [path]
        return [(file.stem, _read(str(file))) for file in files if file.is_file()]
    name, _, location = source.partition("=")
    if not (name and location):
        raise InputError(
            f"There is no file or folder at {source}, and it is an {unknown('dataset', source, CATALOGUE)}"
        )
    return [(name, _read(location))]


def _testbed(kind: Kind, target: str, origins: Mapping[str, str]) -> str | None:
    """The user's own corpus if it has splits of the target, or else the task's usual dataset if it has the target."""
    if "{split}" in (own := origins.get(target, "")):
        return own if "://" in own else str(Path(own).expanduser().absolute())
    languages = {path.partition("/")[0] for path in checksums(USUAL_DATASET[kind])} - _NO_TRAINING_TEXT
    return USUAL_DATASET[kind] if target in languages else None


def _licence_notes(sources: Sequence[str]) -> Iterator[str]:
    for origin in (CATALOGUE[source].provenance for source in sources if source in CATALOGUE):
        if origin.bars_commercial_use:
            yield f"{origin.title} is under {origin.licence}, which bars commercial use."
