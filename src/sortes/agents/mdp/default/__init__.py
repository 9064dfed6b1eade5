"""The default `opsrl`: optimistic posterior sampling, tuned to lose the least reward.

sampler.py plays. It plans when schedule.py says, on the best of the draws of draws.py. Those rest
on estimates.py, on atlas.py, and on what search.py thinks the unknown is worth.

The constants were tuned on random MDPs; docs/learner.md tells how. Rewards are on a scale where
the lowest is 0 and the highest 1, so none of them has a unit.
"""
