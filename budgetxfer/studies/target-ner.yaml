# What labelled words of the target itself buy, after a base model has learnt from other languages' labels.
name: target-ner
targets: [bam, ewe, luo, nya, sna]
tasks:
  ner: {dataset: masakhaner2, unit: words, budgets: [2500, 7500, 15000], free_labels: 15000}
models:
  minilm: {id: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2, layers: 4}
strategies: [no-new-labels, target-random, target-picked]
seeds: [1, 2]
training: {precision: auto}
