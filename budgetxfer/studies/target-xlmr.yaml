# How near a full-sized model comes to full supervision with 10,000 picked words. It takes 90 minutes on two cores.
name: target-xlmr
targets: [bam, ewe, nya]
tasks:
  ner: {dataset: masakhaner2, unit: words, budgets: [10000], free_labels: 15000}
models:
  xlmr: {id: FacebookAI/xlm-roberta-base}
strategies: [target-picked]
seeds: [1]
training: {precision: auto}
