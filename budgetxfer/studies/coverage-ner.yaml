# The evidence for `coverage` in NER, on five targets that played no part in tuning it. It takes a few CPU hours.
name: coverage-ner
targets: [bam, ewe, luo, nya, sna]
tasks:
  ner: {dataset: masakhaner2, budgets: [500, 1000], test_limit: 1000}
models:
  minilm: {id: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2, layers: 3}
parallel: sib200
strategies: [top-k-proportional, diversity-aware, random-k, coverage]
seeds: [1, 2]
# Chosen by random-k's scores on the tuning targets; docs/selection.md gives them.
training: {learning_rate: 4.0e-4, max_epochs: 5, patience: 3, precision: fp32}
