import random

import pytest

from budgetxfer.artifacts import layout
from budgetxfer.artifacts.runs import Run, load_examples, load_sample
from budgetxfer.artifacts.store import Store
from budgetxfer.corpora.sources import read_split
from budgetxfer.errors import InputError
from budgetxfer.pipeline.stages.plan import plan
from budgetxfer.settings import Settings
from budgetxfer.study.file import load_study
from budgetxfer.tasks import Example
from tests.tiny import PAPER_STRATEGIES

STRATEGIES = [*PAPER_STRATEGIES, "size-matched", "coverage"]
GAPS = {
    "hau": {"ibo": 0.4, "swa": 0.3, "yor": 0.1},
    "ibo": {"hau": 0.4, "swa": 0.1, "yor": 0.3},
    "swa": {"hau": 0.3, "ibo": 0.1, "yor": 0.2},
    "yor": {"hau": 0.1, "ibo": 0.3, "swa": 0.2},
}


def made_up(language, split, count):
    rng = random.Random(f"{language}{split}")
    words = [language + a + b for a in "bdkmst" for b in "aeiou"] + ["Kano", "Lagos", "Accra", "Musa", "Amina"]
    return [Example(" ".join(rng.choices(words, k=10)), rng.choice(["good", "bad"])) for _ in range(count)]


@pytest.fixture
def files():
    sizes = {"hau": 60, "ibo": 25, "swa": 60, "yor": 60, "pcm": 60, "orm": 0}
    return {
        (language, split): made_up(language, split, size if split == "train" else 20)
        for language, size in sizes.items()
        for split in ("train", "test")
    }


@pytest.fixture
def start(ingested, files):
    def make(task=None, matrices=None, **fields):
        tasks = {"mood": {"dataset": "afrisenti", "budgets": [40], **(task or {})}}
        study = {"targets": ["hau"], "tasks": tasks, "strategies": STRATEGIES, **fields}
        return ingested(study, {"mood": files}, GAPS, matrices)

    return make


def by_strategy(made):
    return {cell.strategy: cell for cell in made.cells}


def picked_texts(run):
    return [[example.text for example in load_sample(run.store, cell.training)] for cell in plan(run).cells]


def test_each_cell_has_a_stored_sample_of_its_allocation(start, files, store):
    cells = plan(start(targets=["hau", "yor"], seeds=[1, 2])).cells
    assert len(cells) == 2 * 2 * len(STRATEGIES)
    for cell in cells:
        sample = load_sample(store, cell.training)
        counts = {language: len(set(sample) & set(files[language, "train"])) for language, _ in files}
        assert {language: count for language, count in counts.items() if count} == cell.allocation
        assert cell.target not in cell.allocation
        assert cell.words == 10 * cell.examples


def test_only_all_from_best_and_its_control_fall_short(start):
    spent = {cell.strategy: cell.examples for cell in plan(start()).cells}
    assert spent == dict.fromkeys(STRATEGIES, 40) | {"all-from-best": 25, "size-matched": 25}


def test_the_same_examples_share_a_training_whoever_chose_them(start):
    everything = {"sources": ["ibo", "yor"], "budgets": [85]}
    strategies = ["top-k-uniform", "random-k", "greedy-marginal", "coverage"]
    made = plan(start(everything, targets=["hau", "swa"], strategies=strategies))
    assert len({cell.training for cell in made.cells}) == len(made.pending) == 1
    assert len({cell.prediction for cell in made.cells}) == 2


def test_a_test_sentence_in_a_source_is_barred_for_that_target_alone(start, files, store):
    copies = [Example(text, "good") for text in ("ok .", "ልጁ፡ወደ፡ገበያ፡ሄደ።", "孩子今天去了市场。")]
    leaks = {Example(files["hau", "test"][0].text.upper() + " !", "good"), *copies}
    no_letter = Example(". 12", "good")
    files["ibo", "train"] += [*sorted(leaks), no_letter]
    files["hau", "test"] += [*copies, no_letter]
    run = start({"sources": ["ibo"]}, targets=["hau", "yor"])
    for cell in plan(run).cells:
        sample = load_sample(store, cell.training)
        assert leaks.intersection(sample) == (leaks if cell.target == "yor" else set())
        assert no_letter in sample


def test_shuffling_every_label_changes_no_selection(start, files):
    before = picked_texts(start(similarity="text-overlap"))
    for key, examples in files.items():
        labels = random.Random(0).sample([example.label for example in examples], len(examples))
        files[key] = [Example(example.text, label) for example, label in zip(examples, labels, strict=True)]
    assert picked_texts(start(similarity="text-overlap")) == before


def test_test_sentences_in_the_targets_training_text_steer_nothing(start, files):
    files["hau", "test"] += [Example(f"{example.text} again", "good") for example in files["yor", "train"]]
    before = picked_texts(start(similarity="text-overlap"))
    files["hau", "train"] += files["hau", "test"]
    assert picked_texts(start(similarity="text-overlap")) == before


def test_narrowing_changes_no_cell(start, files):
    files["yor", "train"] += files["yor", "test"]
    whole = plan(start(targets=["hau", "yor"], seeds=[1, 2], similarity="text-overlap"))
    part = plan(start(similarity="text-overlap"))
    assert part.cells == [cell for cell in whole.cells if (cell.target, cell.seed) == ("hau", 1)]


def test_left_out_languages_are_recorded_with_the_reason(start):
    made = plan(start({"sources": ["ibo", "swa", "pcm", "orm"]}))
    reasons = {entry.language: entry.reason.split(",")[0] for entry in made.left_out}
    assert reasons == {"orm": "no training rows", "pcm": "no parallel text", "yor": "not among the task's sources"}
    assert "pcm" in by_strategy(made)["random-k"].allocation
    assert "pcm" not in by_strategy(made)["greedy-marginal"].allocation
    assert [similarity.values for similarity in made.similarities] == [GAPS]


def test_a_matrix_file_takes_the_place_of_cosine_gap(start):
    matrix = {"ours.csv": b"source,hau\npcm,3\nswa,1\nyor,\n"}
    made = plan(start(similarity="ours.csv", strategies=["top-k-proportional"], matrices=matrix))
    assert made.cells[0].allocation == {"pcm": 30, "swa": 10}
    assert {entry.language for entry in made.left_out if "ours.csv" in entry.reason} == {"ibo", "yor"}


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"targets": ["pcm"]}, "similarity: text-overlap"),
        ({"targets": ["orm"], "strategies": ["coverage"]}, "'orm' has none outside its test set"),
        ({"targets": ["huu"]}, "Did you mean 'hau'"),
        ({"task": {"sources": ["swh"]}}, "Did you mean 'swa'"),
        ({"task": {"sources": ["hau"]}}, "no source for 'hau'"),
        ({"task": {"sources": ["hau"]}, "strategies": ["coverage"]}, "no source for 'hau'"),
    ],
)
def test_a_study_that_cannot_be_planned_says_why(start, fields, message):
    with pytest.raises(InputError, match=message):
        plan(start(**fields))


def test_a_corrected_test_label_keeps_the_limited_test_set_and_its_prediction(start, files, store):
    before = plan(start({"test_limit": 5}))
    files["hau", "test"] = [Example(example.text, "other") for example in files["hau", "test"]]
    after = plan(start({"test_limit": 5}))
    assert after.cells == before.cells
    assert [example.label for example in load_examples(store, after.tests["mood"]["hau"])] == ["other"] * 5


def test_a_training_is_pending_until_its_record_and_every_prediction_are_stored(start, store):
    def again():
        return plan(start({"sources": ["ibo"]}, targets=["hau", "yor"], strategies=["all-from-best"]))

    first, second = again().cells
    stored = [
        layout.prediction(first.prediction),
        layout.prediction(second.prediction),
        layout.training(first.training),
    ]
    for key in stored:
        store.save(key, [])
    assert again().pending == []
    for key in stored:
        store.delete(key)
        assert again().pending == [first.training]
        store.save(key, [])


def test_a_cached_plan_asks_the_store_no_more_for_more_cells(start, store, monkeypatch):
    def requests(seeds):
        for cell in plan(start(seeds=seeds)).cells:
            store.save(layout.prediction(cell.prediction), [])
            store.save(layout.training(cell.training), [])
        run, asked = start(seeds=seeds), []
        with monkeypatch.context() as patch:
            patch.setattr(type(store), "existing", Store.existing)  # by listing, as on S3
            for name in ("read", "write", "keys"):
                method = getattr(store, name)
                patch.setattr(store, name, lambda *args, call=method, **kw: asked.append(args) or call(*args, **kw))
            assert plan(run).pending == []
        return len(asked)

    assert requests([1]) == requests(list(range(10))) > 0


def test_a_retry_returns_the_stored_plan(start, store):
    run = start()
    made = plan(run)
    for cell in made.cells:
        store.save(layout.prediction(cell.prediction), [])
        store.save(layout.training(cell.training), {})
    assert plan(Run(store, run.id)) == made


def test_a_damaged_sample_is_made_again(start, store):
    training = plan(start()).cells[0].training
    sample = load_sample(store, training)
    store.write(layout.sample(training), b"cut short", replace=True)
    plan(start())
    assert load_sample(store, training) == sample


@pytest.mark.corpora
def test_the_papers_multi_source_allocations_fill_their_budgets_on_the_real_corpora(ingested, real_data):
    paper, settings = load_study("paper"), Settings(mirror=str(real_data))
    corpora = {
        name: {
            (language, split): examples
            for split in ("train", "test")
            for language, examples in read_split(task.dataset, task.kind, split, settings).items()
        }
        for name, task in paper.tasks.items()
    }
    cells = plan(ingested(paper.model_dump() | {"similarity": "text-overlap"}, corpora)).cells
    assert len(cells) == 432
    assert {cell.strategy for cell in cells if cell.examples != cell.budget} == {"all-from-best"}
