"""Graph searches: what follows from which transitions are possible, however unlikely."""

from typing import NamedTuple

import numpy as np

from sortes.core.arrays import Bools, Ints
from sortes.core.jit import kernel
from sortes.numerics.arrays import wide
from sortes.planning.model import transforms
from sortes.planning.model.sparse import Indices, SparseMDP


class Predecessors(NamedTuple):
    """choices[offsets[s]:offsets[s + 1]] can lead to state s."""

    offsets: Indices
    choices: Indices
    owners: Ints


def predecessors(model: SparseMDP) -> Predecessors:
    offsets = np.zeros(model.first.size + 1, np.uint32)
    found = Predecessors(offsets, np.empty_like(model.next_states), transforms.choice_states(model))
    _transpose(model, found)
    return found


def reachable(model: SparseMDP, sources: Bools) -> Bools:
    reached = sources.copy()
    _dfs(model, reached, np.empty(reached.size, np.int64))
    return reached


class Routes(NamedTuple):
    policy: Ints
    """A choice that can bring a goal nearer; -1 at the goals, and where none can."""
    distances: Ints
    """The fewest steps to a goal; the number of states where there is no way."""
    nearest_first: Ints
    """The states that have a way, and then -1s."""


def routes(model: SparseMDP, preds: Predecessors, goals: Bools, available: Bools) -> Routes:
    found = Routes(*(np.full(goals.size, blank) for blank in (-1, goals.size, -1)))
    _backward_bfs(model, preds, goals, available, *found)
    return found


def sure_routes(model: SparseMDP, preds: Predecessors, goals: Bools) -> tuple[Ints, Bools]:
    """`routes` that reach a goal for certain, and the choices that keep that possible."""
    available = np.ones(model.rewards.size, bool)
    while True:
        policy = routes(model, preds, goals, available).policy
        cut_off = (policy < 0) & ~goals
        risky = available & ((transforms.expected_next(model, cut_off) > 0) | cut_off[preds.owners])
        if not risky.any():
            return policy, available
        available &= ~risky
        _prune_dead_ends(
            model, preds, available, goals.copy(), np.zeros_like(policy), np.empty_like(policy)
        )


def end_components(model: SparseMDP, available: Bools) -> tuple[Ints, Bools]:
    """The maximal end components: connected sets of states that choices can stay in for ever.

    Returns a class for each state, and the choices that stay in theirs. A state of no such set
    has a class to itself, and no such choice.
    """
    preds, starts = predecessors(model), model.offsets[:-1]

    def stays(labels: Ints) -> Bools:
        after = labels.astype(np.uint32)[model.next_states]
        low, high = np.minimum.reduceat(after, starts), np.maximum.reduceat(after, starts)
        within: Bools = (low == high) & (low == labels[preds.owners])
        return within

    size = transforms.state_count(model)
    # Loops are set aside: a state left with only loops then frees its neighbours at once.
    loops = available & stays(np.arange(size))
    transitions = available & ~loops
    while True:
        _prune_dead_ends(
            model, preds, transitions, np.zeros(size, bool), *np.zeros((2, size), np.int64)
        )
        labels = strong_components(model, transitions)
        inside = transitions & stays(labels)
        if np.array_equal(inside, transitions):
            return labels, transitions | loops
        transitions = inside


def strong_components(model: SparseMDP, available: Bools) -> Ints:
    """Numbers the sets of states that can reach one another."""
    labels, *scratch = np.full((7, transforms.state_count(model)), -1)
    _tarjan(model, available, labels, *scratch)
    return labels.copy()  # type: ignore[no-any-return]


@kernel
def _transpose(model: SparseMDP, preds: Predecessors) -> None:
    for next_state in model.next_states:
        preds.offsets[next_state + 2] += 1
    for state in range(2, preds.offsets.size):
        preds.offsets[state] += preds.offsets[state - 1]
    for choice in range(model.rewards.size):
        for k in range(model.offsets[choice], model.offsets[choice + 1]):
            preds.choices[preds.offsets[model.next_states[k] + 1]] = choice
            preds.offsets[model.next_states[k] + 1] += 1


@kernel
def _dfs(model: SparseMDP, reached: Bools, stack: Ints) -> None:
    depth = 0
    for state in range(reached.size):
        if reached[state]:
            stack[depth] = state
            depth += 1
    while depth:
        depth -= 1
        state = stack[depth]
        for k in range(model.offsets[model.first[state]], model.offsets[model.first[state + 1]]):
            if not reached[model.next_states[k]]:
                reached[model.next_states[k]], stack[depth] = True, model.next_states[k]
                depth += 1


@kernel
def _backward_bfs(
    model: SparseMDP,
    preds: Predecessors,
    goals: Bools,
    available: Bools,
    policy: Ints,
    distance: Ints,
    queue: Ints,
) -> None:
    """Search backwards; each state then takes the choice most likely to bring a goal nearer."""
    size, head, tail = goals.size, 0, 0
    for state in range(size):
        if goals[state]:
            queue[tail], distance[state] = state, 0
            tail += 1
    while head < tail:
        state = queue[head]
        head += 1
        for k in range(preds.offsets[state], preds.offsets[state + 1]):
            source = preds.owners[preds.choices[k]]
            if distance[source] == size and available[preds.choices[k]]:
                queue[tail], distance[source] = source, distance[state] + 1
                tail += 1
        top = 0.0
        for choice in range(model.first[state], model.first[state + 1]):
            nearer = 0.0
            for k in range(model.offsets[choice], model.offsets[choice + 1]):
                nearer += model.probs[k] * (distance[model.next_states[k]] < distance[state])
            if available[choice] and nearer > top:
                top, policy[state] = nearer, choice


@kernel
def _prune_dead_ends(
    model: SparseMDP, preds: Predecessors, available: Bools, spared: Bools, left: Ints, stack: Ints
) -> None:
    """Strike out every choice that can lead to a state with no available choice, unless spared."""
    depth = 0
    for state in range(left.size):
        for choice in range(model.first[state], model.first[state + 1]):
            left[state] += available[choice]
        if left[state] == 0 and not spared[state]:
            stack[depth] = state
            depth += 1
    while depth:
        depth -= 1
        state = stack[depth]
        for k in range(preds.offsets[state], preds.offsets[state + 1]):
            source = preds.owners[preds.choices[k]]
            if available[preds.choices[k]]:
                available[preds.choices[k]] = False
                left[source] -= 1
                if left[source] == 0 and not spared[source]:
                    stack[depth] = source
                    depth += 1


@kernel
def _tarjan(
    model: SparseMDP,
    available: Bools,
    labels: Ints,
    entered: Ints,
    lowest: Ints,
    parent: Ints,
    below: Ints,
    choice: Ints,
    outcome: Ints,
) -> None:
    """Tarjan's search, with `parent` for its call stack and `below` for its stack of states."""
    clock, count, top = 0, 0, -1
    for root in range(labels.size):
        state = root if entered[root] < 0 else -1
        while state >= 0:
            if entered[state] < 0:
                entered[state] = lowest[state] = clock
                choice[state] = model.first[state]
                outcome[state] = model.offsets[choice[state]]
                below[state], top, clock = top, state, clock + 1
            elif choice[state] == model.first[state + 1]:
                if lowest[state] == entered[state]:
                    while labels[state] < 0:
                        labels[top] = count
                        top = below[top]
                    count += 1
                else:
                    lowest[parent[state]] = min(lowest[parent[state]], lowest[state])
                state = parent[state]
            elif not available[choice[state]] or outcome[state] == model.offsets[choice[state] + 1]:
                choice[state] += 1
                outcome[state] = model.offsets[choice[state]]
            else:
                next_state = wide(model.next_states[outcome[state]])
                outcome[state] += 1
                if entered[next_state] < 0:
                    parent[next_state] = state
                    state = next_state
                elif labels[next_state] < 0:
                    lowest[state] = min(lowest[state], entered[next_state])
