# A smaller check of whether the result of `coverage-ner` holds for a full-sized model.
extends: coverage-ner
name: coverage-xlmr
targets: [bam, nya]
tasks:
  ner: {dataset: masakhaner2, budgets: [250, 500], test_limit: 400}
models:
  xlmr: {id: FacebookAI/xlm-roberta-base}
parallel_limit: 100
strategies: [top-k-proportional, coverage]
seeds: [1]
training: {learning_rate: 1.0e-4, max_epochs: 6}
