"""The Markov chain of a fixed policy, as a grammar of its paths, by sparse state elimination.

Eliminating a state j replaces each way through it by an edge between the states that remain
(Grassmann, Taksar and Heyman, 1985). Each such replacement is kept as a rule, so that it can be
undone. A symbol stands for a piece of path, and has one or more rules of these kinds:

    STEP      edge (u, v)  →  one transition from u to v
    THROUGH   edge (u, v)  →  edge (u, j), stay at j, edge (j, v)
    REPEAT    stay at j    →  a geometric number of edges (j, j)

Every path ends in a sink: by a transition to a state with no visits left, or at each step with a
small probability. So transient states, periods and several recurrent classes need no special care.
"""

from typing import NamedTuple

import numpy as np

from sortes.core.arrays import Floats, Ints
from sortes.core.jit import compiled
from sortes.envs.mdp.alias import AliasTables
from sortes.numerics.arrays import wide

STEP, THROUGH, REPEAT = range(3)
NONE = -1


@compiled
class Grammar(NamedTuple):
    """A rule comes after all the rules of the symbols that it uses. STEP rules come first."""

    sizes: Ints
    """How many rules there are, and how many symbols."""

    # By rule.
    kinds: Ints
    symbols: Ints
    parts: Ints
    """(rules, 3). STEP: the state, and the side in the alias tables; NONE is the early end.

    THROUGH: its three symbols, where NONE is a stay with no loop. REPEAT: the edge (j, j).
    """
    odds: Floats
    """Of this rule against its symbol's earlier rules; for REPEAT, of one more loop."""
    previous_rules: Ints

    # By symbol.
    last_rules: Ints
    weights: Floats
    """The probability of an edge, among the edges that leave its state."""
    lengths: Floats
    """The mean number of steps."""

    def rule_count(self) -> int:
        return int(self.sizes[0])

    def add_symbol(self) -> int:
        symbol = int(self.sizes[1])
        self.sizes[1] += 1
        self.last_rules[symbol], self.weights[symbol], self.lengths[symbol] = NONE, 0.0, 0.0
        return symbol

    @compiled(inline=False)
    def add_rule(
        self, kind: int, symbol: int, parts: tuple[int, int, int], weight: float, length: float
    ) -> int:
        rule, earlier = self.rule_count(), self.weights[symbol]
        self.sizes[0] += 1
        self.kinds[rule], self.symbols[rule], self.odds[rule] = kind, symbol, weight / earlier
        self.parts[rule, 0], self.parts[rule, 1], self.parts[rule, 2] = parts
        self.previous_rules[rule], self.last_rules[symbol] = self.last_rules[symbol], rule
        self.weights[symbol] += weight
        self.lengths[symbol] += (length - self.lengths[symbol]) * (weight / self.weights[symbol])
        return rule


@compiled
class Graph(NamedTuple):
    """The edges among the states that remain, as linked lists of symbols. The sink is the last."""

    # By state.
    first_out: Ints
    first_in: Ints
    out_degrees: Ints
    in_degrees: Ints
    loops: Ints
    edge_to: Ints
    """The edge to each state from the one that `focus` was last given, if its source matches."""
    eliminated: Ints

    # By symbol.
    sources: Ints
    targets: Ints
    next_out: Ints
    next_in: Ints

    @compiled(inline=False)
    def focus(self, source: int) -> None:
        """Make `edge` quick for this source, and unlink its edges to eliminated states."""
        edge, kept = self.first_out[source], NONE
        while edge != NONE:
            following = self.next_out[edge]
            if not self.eliminated[self.targets[edge]]:
                self.edge_to[self.targets[edge]], self.next_out[edge], kept = edge, kept, edge
            edge = following
        self.first_out[source] = kept

    @compiled(inline=False)
    def edge(self, source: int, target: int, grammar: Grammar) -> int:
        """The symbol of an edge, made if it is new. Call `focus` on the source first."""
        if source == target:
            if self.loops[source] == NONE:
                self.loops[source] = grammar.add_symbol()
            return int(self.loops[source])
        edge = int(self.edge_to[target])
        if edge == NONE or self.sources[edge] != source:
            edge = self.edge_to[target] = grammar.add_symbol()
            self.sources[edge], self.targets[edge] = source, target
            self.next_out[edge], self.first_out[source] = self.first_out[source], edge
            self.next_in[edge], self.first_in[target] = self.first_in[target], edge
            self.out_degrees[source] += 1
            self.in_degrees[target] += 1
        return edge


@compiled(inline=False)
def filled(size: int, value: int) -> Ints:
    """As `np.full`, which takes several times as long to compile."""
    array = np.empty(size, np.int64)
    for i in range(size):
        array[i] = value
    return array


@compiled(inline=False)
def new_grammar(capacity: int) -> Grammar:
    """With capacity for this many rules. Each symbol has a rule, so symbols are no more."""
    ints = np.empty((4, capacity), np.int64)
    parts, floats = np.empty((capacity, 3), np.int64), np.empty((3, capacity))
    sizes = filled(wide(2), wide(0))
    return Grammar(
        sizes, ints[0], ints[1], parts, floats[0], ints[2], ints[3], floats[1], floats[2]
    )


@compiled(inline=False)
def eliminate_all(
    outcomes: AliasTables, rows: Ints, start: int, end_prob: float, grammar: Grammar
) -> tuple[int, int]:
    """Fill `grammar`. `rows` has each state's row of `outcomes`, or NONE where paths end.

    Returns the two symbols of a whole path: its stay at `start`, and then its edge to the sink.
    That edge is NONE if the grammar's capacity is too small.
    """
    size, none, zero = rows.size + 1, wide(NONE), wide(0)
    links = np.empty((4, grammar.kinds.size), np.int64)
    graph = Graph(
        filled(size, none),
        filled(size, none),
        filled(size, zero),
        filled(size, zero),
        filled(size, none),
        filled(size, none),
        filled(size, zero),
        links[0],
        links[1],
        links[2],
        links[3],
    )
    states, touched = filled(size, start), filled(size, zero)
    remaining = _add_steps(outcomes, rows, end_prob, states, graph, grammar)
    # Each pass takes states that add few edges, and no two neighbours, which keeps rules shallow.
    max_work, turn = 0, 0
    while remaining > 1:
        kept, least_work, turn = 1, wide(2**62), turn + 1
        for i in range(1, remaining):
            state = states[i]
            work = graph.in_degrees[state] * graph.out_degrees[state]
            if work > max_work or touched[state] == turn:
                states[kept], kept, least_work = state, kept + 1, min(least_work, work)
            elif grammar.rule_count() + work + 2 > grammar.kinds.size:
                return NONE, NONE
            else:
                _eliminate(state, graph, grammar, touched, turn)
        remaining, max_work = kept, least_work + least_work // 4
    if remaining == 0:
        return NONE, NONE
    graph.focus(start)
    return _add_stay(start, graph, grammar)[0], int(graph.first_out[start])


@compiled(inline=False)
def _add_steps(
    outcomes: AliasTables, rows: Ints, end_prob: float, states: Ints, graph: Graph, grammar: Grammar
) -> int:
    """List in `states` those that its first can reach, and add their transitions.

    Returns how many they are, or 0 if the grammar's capacity is too small.
    """
    sink, found, done = rows.size, 1, 0
    seen, first_sides = filled(sink, wide(0)), filled(sink, wide(NONE))
    seen[states[0]] = 1
    probs = np.empty(grammar.kinds.size)
    while done < found:
        state, done = states[done], done + 1
        sides = outcomes.sides(rows[state])
        if grammar.rule_count() + len(sides) + 2 > grammar.kinds.size:
            return 0
        _merge_sides(outcomes, rows[state], first_sides, probs)
        for side in sides:
            next_state, prob = wide(outcomes.next_states[side]), probs[side - sides.start]
            if prob > 0:
                ends = rows[next_state] == NONE
                edge = graph.edge(state, sink if ends else next_state, grammar)
                grammar.add_rule(wide(STEP), edge, (state, side, side), prob, 1.0)
                if not (ends or seen[next_state]):
                    seen[next_state], states[found], found = 1, next_state, found + 1
        edge, early = graph.edge(state, sink, grammar), wide(NONE)
        grammar.add_rule(wide(STEP), edge, (state, early, early), end_prob, 0.0)
    return found


@compiled
def _merge_sides(outcomes: AliasTables, row: int, first_sides: Ints, probs: Floats) -> None:
    """The alias method cuts an outcome into several sides. Give the first all their probability."""
    sides, total = outcomes.sides(row), 0.0
    for side in sides:
        next_state, reward = outcomes.next_states[side], outcomes.rewards[side]
        first = first_sides[next_state]
        if not (sides.start <= first < side and outcomes.rewards[first] == reward):
            first = first_sides[next_state] = side
        probs[side - sides.start] = 0.0
        probs[first - sides.start] += outcomes.weight(side)
        total += outcomes.weight(side)
    for i in range(len(sides)):
        probs[i] /= total


@compiled(inline=False)
def _add_stay(state: int, graph: Graph, grammar: Grammar) -> tuple[int, float]:
    """The symbol of a stay at `state`, and the probability of leaving it. Call `focus` first."""
    # The sum of the ways out is precise where one minus the loop's probability would cancel.
    leaving, edge, loop = 0.0, graph.first_out[state], graph.loops[state]
    while edge != NONE:
        leaving, edge = leaving + grammar.weights[edge], graph.next_out[edge]
    if loop == NONE:
        return NONE, leaving
    stay, odds = grammar.add_symbol(), grammar.weights[loop] / leaving
    length = odds * grammar.lengths[loop]
    rule = grammar.add_rule(wide(REPEAT), stay, (loop, loop, loop), 1.0, length)
    grammar.odds[rule] = odds
    return stay, leaving


@compiled(inline=False)
def _eliminate(state: int, graph: Graph, grammar: Grammar, touched: Ints, turn: int) -> None:
    graph.focus(state)
    stay, leaving = _add_stay(state, graph, grammar)
    stay_length = 0.0 if stay == NONE else grammar.lengths[stay]
    graph.eliminated[state] = 1
    edge_in = graph.first_in[state]
    while edge_in != NONE:
        source = graph.sources[edge_in]
        if not graph.eliminated[source]:
            graph.focus(source)
            graph.out_degrees[source] -= 1
            touched[source], edge_out = turn, graph.first_out[state]
            while edge_out != NONE:
                weight = grammar.weights[edge_in] * (grammar.weights[edge_out] / leaving)
                if weight > 0:
                    edge = graph.edge(source, graph.targets[edge_out], grammar)
                    length = grammar.lengths[edge_in] + stay_length + grammar.lengths[edge_out]
                    parts = edge_in, stay, edge_out
                    grammar.add_rule(wide(THROUGH), edge, parts, weight, length)
                edge_out = graph.next_out[edge_out]
        edge_in = graph.next_in[edge_in]
    edge_out = graph.first_out[state]
    while edge_out != NONE:
        graph.in_degrees[graph.targets[edge_out]] -= 1
        touched[graph.targets[edge_out]], edge_out = turn, graph.next_out[edge_out]
