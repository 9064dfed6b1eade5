"""The numbers that the Gaussian processes start from, and how often they refit.

Variances are in standardised units. `python -m benchmarks.tuning.contextual --constants` measures
each.
"""

# Where the variances start: the constant, the four kernels from wide to narrow, and the noise.
AMPLITUDES = (0.03, 0.3, 0.8, 0.05, 0.02, 0.15)
# How many observations each of those counts as.
AMPLITUDE_WEIGHT = 2.0
# The widest kernel is exp(-WIDEST_RATE · distance²), and each next one is half as wide.
WIDEST_RATE = 1 / 3
# The prior mean starts this far above the mean reward, so that what is untried gets a turn,
PRIOR_MEAN = 0.5
# and counts as this many observations.
PRIOR_MEAN_WEIGHT = 10.0
# With this many rounds per feature, half of a feature's weight follows its relevance.
ROUNDS_PER_FEATURE = 30.0
# The kernel is learned again when the rounds have grown by this share.
REFIT_GROWTH = 0.2
# A model is fitted again when merges have added this share to its weight.
STALENESS = 0.1
# While paused, the gaps between fits are this many times as long,
PAUSED_SLACK = 3.0
# and the kernel is learned from only some models, with about this many points among them.
PAUSED_POINTS = 600
