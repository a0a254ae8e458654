"""Simulated annotators: gold labels, written into a campaign's files as a tool or a spreadsheet would write them."""

import json
import re
from pathlib import Path

import yaml
from openpyxl import load_workbook

from tests.tiny import ner_examples, sentiment_examples, tiny_model


def running_text(words):
    """A sentence as people write it, with its punctuation attached."""
    return re.sub(r"(?<=[(\[“]) | (?=[.,;:!?)\]”።፣؟](?: |$))", "", " ".join(words))


class Gold:
    """Knows the label of each character of a text, so it can label any stretch of it however that was split."""

    def __init__(self, kind, examples, per_paragraph=4):
        self.kind, self.classes = kind, dict(examples)
        sentences = [running_text(text.split(" ")) if kind == "ner" else text for text, _ in examples]
        step = per_paragraph if kind == "ner" else 1
        self.text = "".join(" ".join(sentences[at : at + step]) + "\n" for at in range(0, len(sentences), step))
        self.letters, self.tags = "".join(self.text.split()), []
        for text, tags in examples if kind == "ner" else ():
            for word, tag in zip(text.split(" "), tags.split(" "), strict=True):
                self.tags += [tag, *[tag.replace("B-", "I-")] * (len(word) - 1)]

    def spans(self, text):
        places = [at for at, letter in enumerate(text) if not letter.isspace()]
        start, spans, last = self.letters.index("".join(text.split())), [], "O"
        for place, tag in zip(places, self.tags[start : start + len(places)], strict=True):
            if tag.startswith("I-") and last != "O":
                spans[-1][1] = place + 1
            elif tag != "O":
                spans.append([place, place + 1, tag[2:]])
            last = tag
        return spans

    def word_tags(self, words):
        text, tags, start = " ".join(words), [], 0
        spans = self.spans(text)
        for word in words:
            inside = [(first, label) for first, end, label in spans if first < start + len(word) and start < end]
            tags.append(f"{'B' if inside[0][0] >= start else 'I'}-{inside[0][1]}" if inside else "O")
            start += len(word) + 1
        return tags

    def result(self, text):
        place = {"from_name": "label", "to_name": "text"}
        if self.kind != "ner":
            return [{**place, "type": "choices", "value": {"choices": [self.classes[text]]}}]
        values = ({"start": a, "end": b, "text": text[a:b], "labels": [label]} for a, b, label in self.spans(text))
        return [{**place, "type": "labels", "value": value} for value in values]

    def export(self, tasks, user=1):
        """Label Studio's JSON export."""
        return [
            task
            | {
                "annotations": [
                    {"completed_by": user, "was_cancelled": False, "result": self.result(task["data"]["text"])}
                ]
            }
            for task in tasks
        ]

    def fill_sheet(self, source, target, sentences=None):
        """Only the first `sentences`, as the sheet's help says: plain words are left empty."""
        book = load_workbook(source)
        rows = {}
        for row in book["Labels"].iter_rows(min_row=2):
            rows.setdefault(row[0].value, []).append(row)
        for same in list(rows.values())[:sentences]:
            words = [row[1].value for row in same]
            labels = self.word_tags(words) if self.kind == "ner" else [self.classes[words[0]]]
            for at, (row, label) in enumerate(zip(same, labels, strict=True)):
                row[2].value = label if label != "O" or (at == 0 and set(labels) == {"O"}) else None
        book.save(target)

    def answer(self, folder, files):
        """The first annotator uses Label Studio, and the others their sheets."""
        task_files = [Path(file) for file in files if file.endswith(".json")]
        for path in task_files:
            name = Path(folder, "returned", f"{path.parent.name}-{path.name}")
            if path == task_files[0]:
                name.write_text(json.dumps(self.export(read_tasks(path))))
            else:
                self.fill_sheet(path.with_suffix(".xlsx"), name.with_suffix(".xlsx"))


def read_tasks(path):
    return json.loads(Path(path).read_text("utf-8"))


def tiny_gold(kind, count=400):
    if kind != "ner":
        return Gold(kind, list(dict(sentiment_examples(count, "campaign")).items()))
    examples = [([*words, "."], [*tags, "O"]) for words, tags in ner_examples(count, "campaign")]
    return Gold(kind, [(" ".join([words[0].capitalize(), *words[1:]]), " ".join(tags)) for words, tags in examples])


def tiny_campaign(folder, kind="ner", **overrides):
    """Writes a campaign that trains in a second. Returns its gold labels."""
    gold = tiny_gold(kind)
    (folder / "raw").mkdir(parents=True, exist_ok=True)
    (folder / "raw/news.txt").write_text(gold.text, "utf-8")
    fields = {"name": "tiny", "language": "aaa", "task": kind, "text": "raw/*.txt", "annotators": ["first", "second"]}
    if kind == "ner":
        if not (folder / "tiny").exists():
            tiny_model(folder / "tiny")
        fields |= {"labels": ["PER", "LOC"], "budget": {"words": 1600}, "batch": {"words": 400}, "model": "./tiny"}
        fields |= {"free_labels": "none", "training": {"learning_rate": 1e-2, "min_steps": 30}}
    else:
        fields |= {
            "labels": ["Positive", "negative", "neutral"],
            "budget": {"sentences": 200},
            "batch": {"sentences": 50},
        }
    (folder / "campaign.yaml").write_text(yaml.safe_dump(fields | overrides, sort_keys=False))
    return gold


def snapshot(folder):
    """Every file of a campaign but its store."""
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and "artifacts" not in path.parts}
