"""Campaigns on real text of languages that nothing was tuned on. The gold labels play the annotators.

Each prints a row for every round. docs/campaign.md has the figures.
"""

import json
import random
from statistics import fmean

import pytest
import yaml

from budgetxfer.analysis.uncertainty import Bootstrap
from budgetxfer.corpora.readers import read_corpus
from budgetxfer.corpora.sentences import split_sentences
from budgetxfer.corpora.spans import Span, model_text, tags_for
from budgetxfer.tasks import METRICS
from tests.annotation.annotators import Gold, read_tasks
from tests.command_line import budgetxfer

pytestmark = [pytest.mark.corpora, pytest.mark.slow]

TARGETS = {"bam": "ner", "ewe": "ner", "luo": "ner", "ibo": "classification", "ary": "classification"}
# Those of the `target-ner` study's base, so that the campaigns share one.
FREE_LANGUAGES = "bbj fon hau ibo kin lug mos pcm swa tsn twi wol xho yor zul".split()  # noqa: SIM905
REST, DRAWS = 1500, 60


def start(folder, language, data):
    kind = TARGETS[language]
    path = data / (f"masakhaner2/{language}/train.txt" if kind == "ner" else f"afrisenti/{language}/train.tsv")
    gold = Gold(kind, read_corpus(path.read_bytes(), path.name, kind).examples)
    budgetxfer("campaign", "init", folder, "--task", kind)
    (folder / "raw/text.txt").write_text(gold.text, "utf-8")
    fields = yaml.safe_load((folder / "campaign.yaml").read_text()) | {"language": language, "annotators": list("abc")}
    if kind == "ner":
        fields |= {"batch": {"words": 2500}, "dataset": {"name": "masakhaner2", "languages": FREE_LANGUAGES}}
    else:
        fields |= {"budget": {"sentences": 1500}, "batch": {"sentences": 250}}
    (folder / "campaign.yaml").write_text(yaml.safe_dump(fields))
    return gold


def on_the_rest(folder, gold, sent, settings):
    """The gold and the predicted labels of text that was not sent. Every round uses the same order."""
    lines = gold.text.splitlines()
    texts = [each for line in lines for each in split_sentences(line)] if gold.kind == "ner" else lines
    texts = list(dict.fromkeys(texts))
    random.Random(0).shuffle(texts)
    rest = [text for text in texts if text not in sent][:REST]
    (folder / "rest.txt").write_text("\n".join(rest), "utf-8")
    printed = budgetxfer("predict", folder, folder / "rest.txt", **settings).stdout
    found = [json.loads(line) for line in printed.split("\n")[:-1]]
    if gold.kind != "ner":
        return [gold.classes[text] for text in rest], [each["label"] for each in found]

    def tags(text, spans):
        return tags_for(model_text(text).split(), text, (Span(*span) for span in spans))

    predicted = [tags(each["text"], [(e["start"], e["end"], e["label"]) for e in each["entities"]]) for each in found]
    return [tags(text, gold.spans(text)) for text in rest], predicted


def simulate(folder, language, data, store):
    gold, settings = start(folder, language, data), {"BUDGETXFER_MIRROR": data, "BUDGETXFER_STORE": store}
    sent, cost, rounds, rng = set(), 0, [], random.Random(0)
    result = json.loads(budgetxfer("campaign", "run", folder, "--json", **settings).stdout)
    while result["batch"]:
        texts = [
            task["data"]["text"] for file in result["batch"] if file.endswith(".json") for task in read_tasks(file)
        ]
        assert not sent & set(texts)
        sent |= set(texts)
        cost += sum(len(text.split()) for text in texts) if gold.kind == "ner" else len(texts)
        assert cost == result["spent"] <= result["budget"]
        gold.answer(folder, result["batch"])
        result = json.loads(budgetxfer("campaign", "run", folder, "--json", **settings).stdout)
        truth, predicted = on_the_rest(folder, gold, sent, settings)
        f1, pairs = METRICS[gold.kind].score(truth, predicted), list(zip(truth, predicted, strict=True))
        draws = (rng.choices(pairs, k=result["tested_sentences"]) for _ in range(DRAWS))
        intervals = [Bootstrap(gold.kind, *zip(*draw, strict=True)).f1 for draw in draws]
        row = {
            "language": language,
            "words": result["curve"][-1]["words"],
            **{key: result[key] for key in ("tested_sentences", "f1", "f1_low", "f1_high", "gain_from_budget")},
            "rest": f1,
            "held": fmean(low <= f1 <= high for _, low, high in intervals),
        }
        print(json.dumps(row), flush=True)
        rounds.append(row)
    return rounds


@pytest.mark.parametrize("kind", ["ner", "classification"])
def test_the_interval_holds_the_f1_on_the_rest_and_the_forecast_is_near(kind, real_data, tmp_path):
    languages = [language for language in TARGETS if TARGETS[language] == kind]
    campaigns = [simulate(tmp_path / language, language, real_data, tmp_path / "store") for language in languages]
    assert fmean(row["held"] for rounds in campaigns for row in rounds) >= 0.9
    # After three of six batches, the rest of the budget doubles the labels.
    errors = [abs(rounds[2]["gain_from_budget"] - (rounds[5]["rest"] - rounds[2]["rest"])) for rounds in campaigns]
    assert fmean(errors) <= 0.03
