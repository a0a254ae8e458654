# The same comparison for sentiment, on four targets that played no part in tuning for it.
extends: coverage-ner
name: coverage-sentiment
targets: [amh, kin, por, tso]
tasks:
  sentiment: {dataset: afrisenti, budgets: [500, 1000], test_limit: 1000}
