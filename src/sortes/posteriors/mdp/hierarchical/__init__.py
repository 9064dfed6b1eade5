"""A posterior over MDPs whose prior is learned from all state-action pairs (empirical Bayes).

The default `opsrl` and `sortes.plan` both use it. docs/default-opsrl.md describes the model.
"""
