"""The transition counts of a Markov chain up to a stop, sampled exactly and without walking.

The run stops on arriving at a state whose visits are used up, or after a number of steps. First a
whole path is sampled, as the number of times that it applies each rule of the chain's grammar, by
binomial and negative binomial draws (as in Athènes and Bulatov's kinetic path sampling, 2014).

Given those numbers, the uses of a symbol are exchangeable. So the numbers of a first part of the
path follow by hypergeometric and beta-binomial draws. If that part stays within the limits it is
taken, and otherwise the rest is dropped. Interpolation closes in on the stop in a few such splits,
and the last steps are walked. Where a split falls affects only the speed.
"""

import math
from typing import NamedTuple

import numpy as np

from sortes.core.arrays import Floats, Ints
from sortes.core.jit import compiled
from sortes.numerics.arrays import wide
from sortes.numerics.random.rng import Rng
from sortes.study.fast_forward.mdp_elimination import NONE, REPEAT, STEP, Grammar, filled

# A split takes about as long as walking this many steps for each rule.
_WALKED_PER_RULE = 3
# These costs are in steps of a plain simulation.
_DRAW_COST, _WALK_COST = 50.0, 6.0
# Below this mean, the loops of a stay are counted one at a time.
_FEW_LOOPS = 8


class RuleCounts(NamedTuple):
    """A piece of path, by rule."""

    applied: Ints
    """How often the rule is applied; for REPEAT, the number of loops."""
    passed: Ints
    """How often its symbol takes an earlier rule instead; for REPEAT, the number of stays."""


@compiled
class Path(NamedTuple):
    grammar: Grammar
    rest: RuleCounts
    """All that is sampled and not yet taken."""
    head: RuleCounts
    stack_symbols: Ints
    """`rest` in order, with its first symbol on top."""
    stack_copies: Ints
    depth: Ints
    pending: Ints
    """By symbol: the uses that `sample` has still to give a rule. It leaves them all 0."""
    visits_left: Ints
    steps_left: Ints
    taken: Ints
    """By STEP rule: the result."""
    cost: Floats

    @compiled(inline=False)
    def take_until_stop(self, stay: int, last_edge: int, rng: Rng) -> None:
        """Sample the path that has these two symbols, and take it as far as the limits allow."""
        for symbol in (last_edge, stay):
            if symbol != NONE:
                self.push(symbol, wide(1))
                self.pending[symbol] = 1
        self.sample(self.rest, np.bool_(False), rng)
        walk_length = _WALKED_PER_RULE * self.grammar.rule_count()
        misses, steps_before = 0, math.inf
        while True:
            steps, share = self.measure(self.rest)
            if share >= 1:
                self.take(self.rest)
                return
            # Interpolation crawls where a state's visits come in bursts, so misses make it bolder.
            misses, steps_before = misses + 1 if 2 * steps > steps_before else 0, steps
            margin = min(min(share, 1 - share) * 4.0 ** max(misses - 2, 0), 0.5) * steps
            aim = (margin if share < 0.5 else steps - margin) - walk_length / 2
            stopped, at_long_symbol = self.walk(walk_length, aim > walk_length / 2, rng)
            if stopped:
                return
            if at_long_symbol:
                self.split(aim, steps, rng)

    def push(self, symbol: int, copies: int) -> None:
        self.stack_symbols[self.depth[0]], self.stack_copies[self.depth[0]] = symbol, copies
        self.depth[0] += symbol != NONE and copies > 0

    def pop(self, copies: int) -> None:
        self.stack_copies[self.depth[0] - 1] -= copies
        self.depth[0] -= self.stack_copies[self.depth[0] - 1] == 0

    @compiled(inline=False)
    def sample(self, out: RuleCounts, from_rest: bool | np.bool_, rng: Rng) -> None:
        """Give rules to the `pending` symbols: from the chain itself, or as part of `rest`."""
        grammar, rest, pending, draws = self.grammar, self.rest, self.pending, 0
        for rule in range(grammar.rule_count() - 1, -1, -1):
            uses, applied = pending[grammar.symbols[rule]], 0
            kind, odds = grammar.kinds[rule], grammar.odds[rule]
            if uses and kind == REPEAT:
                if from_rest:
                    applied = _loops_of(uses, rest.passed[rule], rest.applied[rule], rng)
                else:
                    applied = rng.poisson(odds * rng.gamma(float(uses)))
                pending[grammar.symbols[rule]] = 0
                pending[grammar.parts[rule, 0]] += applied
            elif uses:
                if from_rest:
                    applied = rng.hypergeometric(rest.applied[rule], rest.passed[rule], uses)
                else:
                    applied = _binomial_at_odds(uses, odds, rng)
                uses = pending[grammar.symbols[rule]] = uses - applied
                for part in range(0 if kind == STEP else 3):
                    if grammar.parts[rule, part] != NONE:
                        pending[grammar.parts[rule, part]] += applied
            out.applied[rule], out.passed[rule] = applied, uses
            draws += applied > 0 and uses > 0
        self.cost[0] += _DRAW_COST * draws + grammar.rule_count()

    @compiled(inline=False)
    def measure(self, piece: RuleCounts) -> tuple[float, float]:
        """Its steps, and a guess at the share of them before the stop: 1 if it is within limits."""
        grammar, steps, visits, share = self.grammar, 0, 0, 1.0
        for rule in range(self.taken.size):
            visits += piece.applied[rule]
            # The early end is the last STEP rule of each state, and is no visit.
            if grammar.parts[rule, 1] == NONE:
                visits -= piece.applied[rule]
                left = self.visits_left[grammar.parts[rule, 0]]
                share = min(share, (left + 1) / (visits + 1))
                steps, visits = steps + visits, 0
        return float(steps), min(share, (self.steps_left[0] + 1) / (steps + 1))

    @compiled(inline=False)
    def take(self, piece: RuleCounts) -> None:
        for rule in range(self.taken.size):
            self.take_steps(rule, piece.applied[rule])

    def take_steps(self, rule: int, count: int) -> None:
        if self.grammar.parts[rule, 1] != NONE:
            self.taken[rule] += count
            self.visits_left[self.grammar.parts[rule, 0]] -= count
            self.steps_left[0] -= count

    @compiled(inline=False)
    def split(self, aim: float, steps: float, rng: Rng) -> None:
        """Try about `aim` of the `steps` in `rest`, as copies of its first symbol."""
        rest, head, top = self.rest, self.head, self.depth[0] - 1
        symbol, copies = self.stack_symbols[top], self.stack_copies[top]
        length = min(steps / copies, self.grammar.lengths[symbol] if top else math.inf)
        count = max(int(min(aim / length, copies - (top == 0))), 1)
        self.pending[symbol] = count
        self.sample(head, np.bool_(True), rng)
        if self.measure(head)[1] >= 1:
            self.take(head)
            self.pop(count)
            for rule in range(self.grammar.rule_count()):
                rest.applied[rule] -= head.applied[rule]
                rest.passed[rule] -= head.passed[rule]
        else:
            self.depth[0] = 0
            self.push(symbol, count)
            for rule in range(self.grammar.rule_count()):
                rest.applied[rule], rest.passed[rule] = head.applied[rule], head.passed[rule]

    @compiled(inline=False)
    def walk(self, steps: int, may_split: bool, rng: Rng) -> tuple[bool, bool]:
        """Take up to `steps` one at a time. `rest` must overrun the limits.

        Returns whether it came to the stop, and whether to a symbol that is quicker to split.
        """
        grammar, rest, walked = self.grammar, self.rest, 0
        while walked < steps:
            top = self.depth[0] - 1
            symbol, copies = self.stack_symbols[top], self.stack_copies[top]
            rule = grammar.last_rules[symbol]
            is_long = copies * grammar.lengths[symbol] > steps and grammar.kinds[rule] != REPEAT
            if may_split and is_long and (top > 0 or copies > 1):
                return False, True
            self.pop(wide(1))
            if grammar.kinds[rule] == REPEAT:
                loops = _loops_of(wide(1), rest.passed[rule], rest.applied[rule], rng)
                rest.applied[rule] -= loops
                rest.passed[rule] -= 1
                self.push(grammar.parts[rule, 0], loops)
                continue
            pick = int(rng.uniform() * (rest.applied[rule] + rest.passed[rule]))
            while pick >= rest.applied[rule]:
                pick -= rest.applied[rule]
                rest.passed[rule] -= 1
                rule = grammar.previous_rules[rule]
            rest.applied[rule] -= 1
            if grammar.kinds[rule] != STEP:
                for part in range(2, -1, -1):
                    self.push(grammar.parts[rule, part], wide(1))
            elif self.visits_left[grammar.parts[rule, 0]] and self.steps_left[0]:
                self.take_steps(rule, wide(1))
                self.cost[0] += _WALK_COST
                walked += 1
            else:
                return True, False
        return False, False


@compiled(inline=False)
def new_path(grammar: Grammar, visits_left: Ints, steps_left: int) -> Path:
    rules, zero, one = grammar.rule_count(), wide(0), wide(1)
    step_rules = 0
    while step_rules < rules and grammar.kinds[step_rules] == STEP:
        step_rules += 1
    # Each eliminated state leaves at most two symbols waiting on the stack.
    stack_size, cost = 2 * visits_left.size + 4, np.empty(1)
    cost[0] = 0.0
    return Path(
        grammar,
        RuleCounts(filled(rules, zero), filled(rules, zero)),
        RuleCounts(filled(rules, zero), filled(rules, zero)),
        filled(stack_size, zero),
        filled(stack_size, zero),
        filled(one, zero),
        filled(rules, zero),
        visits_left,
        filled(one, steps_left),
        filled(step_rules, zero),
        cost,
    )


@compiled(inline=False)
def _loops_of(stays: int, all_stays: int, all_loops: int, rng: Rng) -> int:
    """The loops of some stays. Every way to share the loops among all stays is equally likely."""
    if stays == all_stays or all_loops == 0:
        return all_loops
    if stays == 1 and all_loops < _FEW_LOOPS * all_stays:
        left = all_loops
        while rng.uniform() * (left + all_stays - 1) < left:
            left -= 1
        return all_loops - left
    odds = rng.gamma(float(stays)) / rng.gamma(float(all_stays - stays))
    return _binomial_at_odds(all_loops, odds, rng)


@compiled(inline=False)
def _binomial_at_odds(trials: int, odds: float, rng: Rng) -> int:
    """It draws the rarer outcome, whose probability does not round away."""
    if odds == math.inf:
        return trials
    rarer = rng.binomial(trials, min(odds, 1.0) / (1 + odds))
    return rarer if odds <= 1 else trials - rarer
