"""The default `opsrl`: the lecture's algorithm, on a learned prior and with tuned constants.

agent.py has the loop, optimism.py the samples, survey.py what they share, and hyperparameters.py
every tuned number. The prior is in posteriors/mdp/hierarchical/. docs/default-opsrl.md explains why
it cannot get stuck.
"""
