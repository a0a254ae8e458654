# The real corpora with a small model and small budgets, sized for a laptop's CPU.
name: quick
targets: [hau, swa]
tasks:
  ner: {dataset: masakhaner2, budgets: [500]}
  sentiment: {dataset: afrisenti, budgets: [300], test_limit: 750}
models:
  minilm: {id: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2, layers: 4}
parallel: sib200
parallel_limit: 200
strategies: [all-from-best, top-k-proportional, top-k-uniform, random-k, diversity-aware, greedy-marginal, coverage]
seeds: [42]
training: {learning_rate: 4.0e-4, max_epochs: 4, precision: auto}
