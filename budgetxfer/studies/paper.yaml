# The paper's grid: 432 cells. It needs a GPU.
name: paper
targets: [hau, yor, swa]
tasks:
  ner: {dataset: masakhaner2, budgets: [10000, 15000]}
  sentiment: {dataset: afrisenti, budgets: [5000, 10000]}
models:
  serengeti: {id: UBC-NLP/serengeti}
  afroxlmr: {id: Davlan/afro-xlmr-large}
parallel: flores200
strategies: [all-from-best, top-k-proportional, top-k-uniform, random-k, diversity-aware, greedy-marginal]
seeds: [42, 43, 44]
training:
  learning_rate: 2.0e-5
  weight_decay: 0.01
  batch_size: 16
  max_length: 128
  max_epochs: 10
  patience: 3
  validation_fraction: 0.1
  precision: auto
