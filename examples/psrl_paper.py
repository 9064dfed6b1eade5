"""From an idea to a paper's figure and table: PSRL with a bonus on each sampled reward."""

from dataclasses import dataclass
from typing import NamedTuple

import sortes
from sortes import blocks


@sortes.compiled
class BonusState(NamedTuple):
    posterior: blocks.MDPPosterior
    model: blocks.SparseMDP
    policy: blocks.Policy
    epochs: blocks.Epochs
    bonus: float

    def act(self, state, rng):
        if self.epochs.over():
            self.posterior.sample_mdp(self.model, rng)
            for choice, pair in enumerate(self.posterior.pairs):
                self.model.rewards[choice] += self.bonus / (1 + self.posterior.counts.visits[pair])
            self.policy.solve(self.model, rng)
            self.epochs.start()
        return self.policy.action(state)

    def update(self, state, action, reward, next_state, rng):
        self.posterior.update(state, action, reward, next_state)
        self.epochs.update(state, action)


@dataclass(frozen=True)
class BonusPSRL(sortes.Agent):
    kinds = ("continuing MDP",)
    bonus: float = 0.5

    def start(self, problem):
        posterior = blocks.MDPPosterior.create(problem)
        model, policy = posterior.create_model(), blocks.create_policy(problem)
        epochs = blocks.DoublingEpochs.create(posterior.counts, growth=1.5)
        return BonusState(posterior, model, policy, epochs, self.bonus)


agents = [BonusPSRL(), "psrl", "opsrl", "ucrl2"]
study = sortes.sweep("riverswim:states={4,6,8,12}", agents, steps=10**5, runs=40, seed=0)
print(study.summary(), study.slopes("states"), sep="\n\n")
study.plot("regret.pdf", against="states", size=(5.5, 3.5))
study.summary().to_latex("regret.tex")
