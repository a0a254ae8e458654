# What a few hundred labelled tweets of the target itself buy. The model is built in, so it needs no download and no GPU.
name: target-sentiment
targets: [hau, yor, swa, amh, kin, por, tso]
tasks:
  sentiment: {dataset: afrisenti, budgets: [100, 250, 500, 1000]}
models:
  linear: ngrams
strategies: [target-random]
seeds: [1, 2, 3, 4, 5]
