import numpy as np

import sortes
from sortes import envs


def test_the_default_index_does_not_settle_on_a_worse_action():
    """The package's extra term grows with the span of the bias, which slow swaps make large."""
    swaps = np.array([[0.99, 0.01], [0.01, 0.99]])
    mdp = sortes.MDP(np.stack([swaps, swaps], axis=1), [[0.5, 0.7], [0, 0]])
    env = envs.Tabular(mdp, noise="bernoulli")
    paper, package = (
        sortes.simulate(env, agent, 20_000, runs=30, workers=1).regret[:, -1]
        for agent in ("imed-rl", "imed-rl:index=package")
    )
    # A run that always takes the worse action loses about 2,000.
    assert package.max() > 1500
    assert paper.max() < 1000
