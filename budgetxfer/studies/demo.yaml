# Needs no dataset download: a model-written sample ships with the package.
name: demo
caveat: >-
  This is the demo: its scores mean nothing about real languages. Its data is a small model-written sample.
targets: [hau, yor]
tasks:
  ner: {dataset: "demo/ner/{language}/{split}.txt", budgets: [120]}
  sentiment: {dataset: "demo/sentiment/{language}/{split}.tsv", budgets: [120]}
models:
  minilm: {id: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2, layers: 2}
parallel: "demo/parallel/{language}.txt"
strategies: [all-from-best, top-k-proportional, random-k, diversity-aware, coverage]
seeds: [42]
training: {learning_rate: 5.0e-4, max_epochs: 4, batch_size: 8, precision: auto}
