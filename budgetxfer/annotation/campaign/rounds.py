"""Where a campaign stands, worked out from its files alone. It writes nothing, so bad input changes nothing."""

from collections.abc import Iterator, Sequence

from budgetxfer.analysis.wording import count
from budgetxfer.annotation.campaign import batches
from budgetxfer.annotation.campaign.config import Campaign
from budgetxfer.annotation.campaign.folder import File
from budgetxfer.annotation.campaign.inputs import Inputs
from budgetxfer.annotation.campaign.merging import Agreement, Verdict, merge
from budgetxfer.annotation.campaign.records import Batch, Sent, Sentence
from budgetxfer.annotation.campaign.returns import campaign_label, read_returns
from budgetxfer.annotation.campaign.text import copy_key, read_text
from budgetxfer.artifacts.records import Record
from budgetxfer.corpora.annotations import from_corpus
from budgetxfer.corpora.readers import read_with_columns
from budgetxfer.errors import InputError
from budgetxfer.selection.sources import without_copies
from budgetxfer.tasks import Example
from budgetxfer.words import with_spaces


class Labelled(Record):
    sentence: Sentence  # with no id, if it is from one of the user's labelled files
    example: Example


class Round(Record):
    """All that the end of a round needs. It is frozen in the run, so a file that arrives meanwhile waits its turn."""

    campaign: Campaign
    inputs: str  # their fingerprint
    train: list[Labelled]
    test: list[Labelled]
    verdicts: dict[str, Verdict]  # by sentence id
    skipped: list[str]
    agreement: list[Agreement]
    new_batch: Batch | None
    unsent: int  # sentences, before the new batch
    length: float  # of a usual sentence, in words
    notes: list[str]


def work_out(inputs: Inputs, *, force_batch: bool = False) -> tuple[Round, list[Sentence]]:
    """The round, and the campaign's text without any copy of the user's labelled or test sentences."""
    campaign, sent = inputs.campaign, [each for batch in inputs.batches for each in batch.sentences]
    returns = read_returns(inputs.returned, campaign, inputs.batches)
    verdicts, agreement = merge(campaign.task, returns.answers)
    notes = list(returns.notes)
    given, own_test = (list(_labelled(files, campaign, notes)) for files in (inputs.labelled, inputs.test))
    bought = [(each, label) for each in sent if each.id in verdicts and (label := verdicts[each.id].label)]
    test = own_test or [_bought(each, label, campaign) for each, label in bought if each.role == "test"]
    train = given + [_bought(each, label, campaign) for each, label in bought if own_test or each.role == "train"]
    train = _without_leaks(train, own_test, [] if own_test else [each for each in sent if each.role == "test"], notes)

    distinct, dropped = read_text(inputs.text, campaign)
    fresh = set(without_copies([each.text for each in distinct.values()], [each.example.text for each in own_test]))
    labelled, was_sent = ({copy_key(each.text) for each in part} for part in ([its.sentence for its in given], sent))
    pool = {key: each for key, each in distinct.items() if each.text in fresh and key not in labelled}
    unsent, text = [each for key, each in pool.items() if key not in was_sent], list(pool.values())
    if dropped:
        notes.append(f"Left out of the text as copies, or for having no letter: {count(dropped, 'sentence')}.")

    length, new_batch = batches.usual_length(text), None
    last = inputs.batches[-1] if inputs.batches else None
    is_back = last is None or all(each.id in verdicts or each.id in returns.skipped for each in last.sentences)
    # After a crash, the batch that was being written is the one that was asked for.
    is_asked_for = force_batch and (last is None or last.number in inputs.handed_out)
    if (is_back or is_asked_for) and not batches.is_spent(campaign, inputs.batches, length):
        picked = (each for each in sent if each.role == "train" and each.id not in returns.skipped)
        taught = [*(each.example.text for each in given), *(with_spaces(each.text) for each in picked)]
        new_batch = batches.next_batch(campaign, inputs.batches, text, unsent, taught)
        if unsent and not new_batch and not inputs.batches:
            raise InputError("The campaign's batch is too small for even one sentence. Raise 'batch' or 'budget'.")
    this_round = Round(
        campaign=campaign,
        inputs=inputs.fingerprint,
        train=train,
        test=test,
        verdicts=verdicts,
        skipped=sorted(returns.skipped - verdicts.keys()),
        agreement=agreement,
        new_batch=new_batch,
        unsent=len(unsent),
        length=length,
        notes=notes,
    )
    return this_round, text


def _bought(sentence: Sent, label: str, campaign: Campaign) -> Labelled:
    return Labelled(sentence=sentence, example=Example(sentence.for_model(campaign.task), label))


def _labelled(files: Sequence[File], campaign: Campaign, notes: list[str]) -> Iterator[Labelled]:
    for file in files:
        corpus = read_with_columns(file.data, file.name, campaign.task, campaign.columns, campaign.labels)
        done = [each for each in from_corpus(corpus, campaign.task, file.name) if each.state == "done" and each.text]
        if not done:
            raise InputError(f"{file.name} has no labelled sentence. Give a file that was filled in.")
        notes += [
            f"{file.name} has {what}: {len(lines):,}, first at line {lines[0]}." for what, lines in corpus.notes.items()
        ]
        for each in done:
            sentence = Sentence(id="", text=each.text, source=f"{file.name}, line {each.line}")
            yield Labelled(
                sentence=sentence, example=Example(each.text, campaign_label(each, each.text.split(), campaign))
            )


def _without_leaks(
    train: list[Labelled], own_test: Sequence[Labelled], sample: Sequence[Sent], notes: list[str]
) -> list[Labelled]:
    """The campaign's own sentences are distinct already. A user's files may repeat one another, or the text."""
    texts = without_copies([each.example.text for each in train], [each.example.text for each in own_test])
    outside, sampled = set(texts), {copy_key(each.text) for each in sample}
    kept = [each for each in train if each.example.text in outside and copy_key(each.sentence.text) not in sampled]
    if leaks := len(train) - len(kept):
        notes.append(f"Left out of training for being in the test set too: {count(leaks, 'labelled sentence')}.")
    return kept
