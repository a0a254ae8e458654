# The paper's NER at its own budget, where single sources run out, with a small model.
name: paper-small
targets: [hau, yor, swa]
tasks:
  ner: {dataset: masakhaner2, budgets: [10000]}
models:
  minilm: {id: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2, layers: 4}
parallel: sib200
strategies: [all-from-best, top-k-proportional, random-k, diversity-aware, size-matched, coverage]
seeds: [42]
# One pass over 10,000 sentences. A smaller sample is repeated, so that every strategy gets the same steps.
training: {learning_rate: 4.0e-4, warmup_fraction: 0.05, max_epochs: 1, min_steps: 625, validation_fraction: 0, precision: auto}
