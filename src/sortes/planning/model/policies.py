"""Policies as users give them, and the Markov chain that one makes of an MDP."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from sortes.core import checks
from sortes.core.arrays import Floats
from sortes.core.errors import InputError
from sortes.core.labels import Label
from sortes.planning.model import transforms
from sortes.planning.model.mdp import MDP
from sortes.planning.model.spaces import ROW_SLACK, Spaces
from sortes.planning.model.validation import Outcomes


def chain_of(mdp: MDP, policy: Any) -> MDP:
    """The MDP of one action that follows `policy`."""
    model, weights = mdp.choices, choice_weights(mdp, policy)
    used = np.flatnonzero(weights)
    owners = transforms.choice_states(model)[used]
    lengths, indices = transforms.outcome_indices(model, used)
    outcomes = Outcomes(
        Spaces(mdp.state_names, ("policy",)),
        np.arange(mdp.states),
        np.bincount(owners, lengths).astype(np.int64),
        model.next_states[indices],
        model.probs[indices] * np.repeat(weights[used], lengths),
        np.bincount(owners, mdp.sign * weights[used] * model.rewards[used]).astype(float),
    )
    return MDP.adopting(outcomes, mdp.start, mdp.minimize)


def choice_weights(mdp: MDP, policy: Any) -> Floats:
    """The probability of each choice under a policy, in any form that users give one."""
    owners = transforms.choice_states(mdp.choices)
    if isinstance(policy, str):
        checks.one_of("policy", policy, ["uniform"])
        return 1 / np.diff(mdp.choices.first)[owners]
    table = _table(mdp, mdp.spaces.aligned(getattr(policy, "policy", policy)))
    if (missing := (table > 0) & ~mdp.available).any():
        raise InputError(
            f"the policy takes {mdp.spaces.pair(missing.argmax())}, which is not there"
        )
    sums = table.sum(axis=1)
    if not sums.all():
        moot = (sums == 0) & _indifferent(mdp)
        table[moot] = mdp.available[moot] / mdp.available[moot].sum(axis=1, keepdims=True)
        sums[moot] = 1
    if (wrong := np.abs(sums - 1) > ROW_SLACK).any():
        name, total = mdp.state_names[wrong.argmax()], sums[wrong.argmax()]
        raise InputError(f"the policy's probabilities in state {name!r} sum to {total:.6g}, not 1")
    return table[owners, mdp.choices.actions] / sums[owners]  # type: ignore[no-any-return]


def _table(mdp: MDP, policy: Any) -> Floats:
    table = np.zeros((mdp.states, mdp.actions))
    if isinstance(policy, Mapping):
        for state, action in policy.items():
            table[mdp.spaces.state(state), mdp.spaces.action(action)] = 1
        return table
    if hasattr(policy, "__array__"):
        given = np.asarray(policy, None if isinstance(policy, np.ndarray) else object)
    else:
        most = max(mdp.states, checks.MAX_ARMS)
        given = np.array(checks.listed("actions of a policy", policy, most), object)
    if given.shape == table.shape:
        return checks.numbers("policy", given, 0, 1 + ROW_SLACK, ndim=2)
    if given.shape != (mdp.states,):
        raise InputError(
            f"a policy is an action for each of {mdp.states:,} states, or probabilities in shape "
            f"{table.shape}; this one has shape {given.shape}"
        )
    if given.dtype.kind in "OU" and all(isinstance(name, str) for name in given):
        given = np.array([mdp.spaces.action(name) for name in given.tolist()])
    elif not isinstance(policy, np.ndarray) and _misnumbered(mdp.action_names):
        raise InputError(
            "these actions have numbers for names, so a list could mean either: give a mapping "
            "from states to the actions' names, or an array of their indices from 0"
        )
    actions = checks.numbers("policy", given, 0, mdp.actions - 1)
    if (actions % 1).any():
        raise InputError("a policy's actions must be whole numbers, or names")
    table[np.arange(mdp.states), actions.astype(int)] = 1
    return table


def _misnumbered(names: Sequence[Label]) -> bool:
    return any(isinstance(name, int) and name != index for index, name in enumerate(names))


def _indifferent(mdp: MDP) -> Any:
    """The states whose actions are all alike, such as ends, where a policy need say nothing."""
    model = mdp.choices
    # Two different distributions almost surely give a random function different means.
    probe = transforms.expected_next(model, np.random.default_rng(0).random(mdp.states))
    differences = transforms.gaps(model, probe) + transforms.gaps(model, model.rewards)
    return np.maximum.reduceat(differences, model.first[:-1]) == 0
