"""The statistics of a verdict: which arm wins, by how much, and whether to stop.

Every source of data ends in the one test of `pairs`, on two `Sample`s.

- From samples to a report's figures: `priors`, `intervals` and `outlook`. `findings` gathers them
  for plain sums, and `weighted_findings` for a log with propensities.
- From such a log to samples: `periods` sums it up, with `sums`, `strata`, `propensities` and
  `overflow`, and `weighting` reads it. `whole_log` does so for a file.
- What is still to come: `log_sums` adds `cohorts` and `delays`, and `later_rewards` projects.
- What a live experiment does: `standings` and `traffic`, which `shops` simulates.

docs/verdicts.md describes the method as a whole.
"""
