# Edit this file, then run `budgetxfer campaign run` on its folder. Paths start from that folder.
name: {{ name }}
# The language's three-letter code, such as tiv or amh.
language: {{ language }}
# ner finds names in a sentence, and classification gives each text one label.
task: {{ kind }}
labels: {{ labels }}
# Unlabelled text: a file, a folder, a pattern, or a list of them. Text files and tables both work.
text: {{ text }}
# The most to spend: {words: N}, {sentences: N}, or {money: 600, price_per_word: 0.04}.
budget: {{ budget }}
# How much goes out at a time. By default it is a fifth of the budget.
# batch: {words: 3000}
# Each annotator gets files under their own name.
annotators: [first, second]

# The share of each batch that pays for several annotators to label the same sentences.
# overlap: 0.1
# Files that are labelled already. They cost nothing, and are not labelled again.
{% if labelled %}
labelled: {{ labelled }}
{% else %}
# labelled: [earlier.conll]
{% endif %}
# A labelled file to score on. Without it, a quarter of each batch is a random test sample.
# test: test.conll
# The header of a table's text, if it is not a usual one.
{% if columns %}
columns: {{ columns }}
{% else %}
# columns: {text: body}
{% endif %}
{% if kind == "ner" %}
# The default model suits a laptop. On a GPU, use this one.
# model: Davlan/afro-xlmr-large
# The model first learns from MasakhaNER 2.0, which bars commercial use. Write `none` to avoid that.
# free_labels: {{ free_labels }}
{% else %}
# The default model is built in and needs no download. On a GPU, you can try this one.
# model: Davlan/afro-xlmr-large
{% endif %}
