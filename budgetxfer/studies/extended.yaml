# The paper's grid, with a control for the amount of data and our own strategy. It reuses the trainings of `paper`.
extends: paper
name: extended
strategies:
  - all-from-best
  - top-k-proportional
  - top-k-uniform
  - random-k
  - diversity-aware
  - greedy-marginal
  - size-matched
  - coverage
