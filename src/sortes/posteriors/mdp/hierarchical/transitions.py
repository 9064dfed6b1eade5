"""A learned Dirichlet prior for the next state of each pair.

The prior's mean is a mixture of the pair's three pools and of `anywhere`. Each action has its own
weights for these, and its own concentration. Both are fitted by how well the other pairs predict
each pair's counts, so a pool that tells nothing, as under shuffled labels, gets no weight.
"""

from typing import NamedTuple, Self

import numpy as np

from sortes.core.arrays import Floats
from sortes.core.jit import compiled
from sortes.planning.model.sparse import SparseMDP
from sortes.posteriors.mdp.hierarchical.pools import KINDS, Pools
from sortes.posteriors.mdp.transition_counts import TransitionCounts

ANYWHERE = KINDS
# An action's estimates start from those of all actions, which count as this many observations.
PSEUDO_COUNT = 2.0
# However alike the pairs seem, a pair's own counts prevail from about this many visits on.
MAX_CONCENTRATION = 100.0
# To keep models sparse, an outcome with less of the prior's mean is left to `anywhere`.
_NEGLIGIBLE = 0.002


@compiled
class TransitionPrior(NamedTuple):
    pools: Pools
    anywhere: Floats
    """Uniform on the states that were reached, with the Good-Turing share for the others."""
    mixture: Floats
    """(actions, 4): the weight of each kind of pool, and of `anywhere`."""
    concentration: Floats
    """For each action, the visits that the prior is worth."""

    @classmethod
    def create(cls, states: int, actions: int, coordinates: Floats | None) -> Self:
        return cls(
            pools=Pools.create(states, actions, coordinates),
            anywhere=np.full(states, 1 / states),
            mixture=np.full((actions, KINDS + 1), 1 / (KINDS + 1)),
            concentration=np.ones(actions),
        )

    def add_mean(self, counts: TransitionCounts, state: int, action: int, model: SparseMDP) -> None:
        """Give the latest choice of `model` the posterior mean. Its `shared` is `anywhere`."""
        pair, alpha = counts.pair(state, action), self.concentration[action]
        total, unlisted = alpha + counts.visits[pair], 1.0
        for entry in counts.row(pair):
            model.add_outcome(counts.next_states[entry], counts.counts[entry] / total)
        for kind in range(KINDS):
            row = self.pools.row(kind, state, action)
            for rank in range(self.pools.probs.shape[1]):
                prob = self.mixture[action, kind] * self.pools.probs[row, rank]
                if prob < _NEGLIGIBLE:
                    break
                next_state = self.pools.next_state(kind, state, self.pools.keys[row, rank])
                model.add_outcome(next_state, prob * alpha / total)
                unlisted -= prob
        model.shared_prob[model.count[0] - 1] = unlisted * alpha / total

    @compiled(inline=False)
    def fit(self, counts: TransitionCounts) -> None:
        """One round of fitting, from the last estimates."""
        self.fit_anywhere(counts)
        # A pair's n visits tell as much about the prior as n(α + 1)/(α + n) independent ones.
        weights = np.empty(counts.visits.size)
        for pair in range(weights.size):
            alpha = self.concentration[pair % counts.actions]
            weights[pair] = (alpha + 1) / (alpha + counts.visits[pair])
        predictions = np.empty((KINDS + 1, counts.limits[-1]))
        self.pools.fit(counts, weights, self.anywhere, predictions)
        for pair in range(weights.size):
            for entry in counts.row(pair):
                predictions[ANYWHERE, entry] = self.anywhere[counts.next_states[entry]]
        for _ in range(2):
            self.fit_mixture(counts, weights, predictions)
        self.fit_concentration(counts, weights, predictions)

    @compiled(inline=False)
    def fit_anywhere(self, counts: TransitionCounts) -> None:
        """A state's ways in come from other states. They are -1 if it was never reached."""
        ways_in, states = self.anywhere, counts.states
        for state in range(states):
            ways_in[state] = -1.0
        for pair in range(counts.visits.size):
            for entry in counts.row(pair):
                to = counts.next_states[entry]
                ways_in[to] = max(ways_in[to], 0.0) + (to != pair // counts.actions)
        reached, singles, ways = 0.0, 1.0, 1.0
        for state in range(states):
            reached += ways_in[state] >= 0
            singles += ways_in[state] == 1
            ways += max(ways_in[state], 0.0)
        new = min(singles / ways, 1 - reached / states)
        for state in range(states):
            known = ways_in[state] >= 0
            self.anywhere[state] = (1 - new) / reached if known else new / (states - reached)

    def predicted(self, predictions: Floats, action: int, entry: int) -> float:
        prob = 0.0
        for kind in range(KINDS + 1):
            prob += self.mixture[action, kind] * predictions[kind, entry]
        return prob

    @compiled(inline=False)
    def fit_mixture(self, counts: TransitionCounts, weights: Floats, predictions: Floats) -> None:
        """A step of expectation-maximisation. The last row of `credit` is for all actions."""
        credit, totals = np.zeros((counts.actions + 1, KINDS + 1)), np.zeros(counts.actions + 1)
        for pair in range(weights.size):
            action = pair % counts.actions
            totals[action] += weights[pair] * counts.visits[pair]
            totals[-1] += weights[pair] * counts.visits[pair]
            for entry in counts.row(pair):
                count = weights[pair] * counts.counts[entry]
                count /= self.predicted(predictions, action, entry)
                for kind in range(KINDS + 1):
                    share = count * self.mixture[action, kind] * predictions[kind, entry]
                    credit[action, kind] += share
                    credit[-1, kind] += share
        for kind in range(KINDS + 1):
            overall = (credit[-1, kind] + 1 / (KINDS + 1)) / (totals[-1] + 1)
            for action in range(counts.actions):
                own = credit[action, kind] + PSEUDO_COUNT * overall
                self.mixture[action, kind] = own / (totals[action] + PSEUDO_COUNT)

    @compiled(inline=False)
    def fit_concentration(
        self, counts: TransitionCounts, weights: Floats, predictions: Floats
    ) -> None:
        """Two transitions of a pair agree with probability ρ + (1 - ρ)·q, where ρ = 1/(α + 1), and
        q is the probability that one of them agrees with a draw from the prior's mean.
        """
        excess, possible = np.zeros(counts.actions), np.zeros(counts.actions)
        evidence, all_excess, all_possible = np.ones(counts.actions), 0.0, 0.0
        for pair in range(weights.size):
            n, action = counts.visits[pair], pair % counts.actions
            evidence[action] += weights[pair] * n
            if n < 2:
                continue
            agree = q = 0.0
            for entry in counts.row(pair):
                count = counts.counts[entry]
                agree += count * (count - 1) / (n * (n - 1))
                q += count / n * self.predicted(predictions, action, entry)
            reliability = (n - 1) / (n + 1)
            excess[action] += reliability * (agree - q)
            possible[action] += reliability * (1 - q)
        for action in range(counts.actions):
            all_excess, all_possible = all_excess + excess[action], all_possible + possible[action]
        overall = (max(all_excess, 0.0) + 0.5) / (all_possible + 1)
        for action in range(counts.actions):
            rho = max(excess[action], 0.0) + PSEUDO_COUNT * overall
            rho /= possible[action] + PSEUDO_COUNT
            # A prior is worth no more than the evidence that it was learned from.
            self.concentration[action] = min(
                max(1 / rho - 1, 1e-9), evidence[action], MAX_CONCENTRATION
            )
