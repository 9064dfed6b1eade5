"""`plan`: what to do in each state, from a log of transitions, and how sure that is."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sortes.core import checks
from sortes.core.arrays import Bools, Floats, Ints
from sortes.core.errors import InputError, option
from sortes.core.labels import Label
from sortes.logs.plan.ends import guessed_ends, named_ends, named_restarts, question, with_restarts
from sortes.logs.plan.evidence import Evidence
from sortes.logs.plan.posterior import Posterior
from sortes.logs.plan.report import Plan, StateRow
from sortes.logs.plan.transitions import MAX_PAIRS, Transitions, read_transitions
from sortes.planning.model import transforms
from sortes.tables import Where, read_table, spelled

MAX_DRAWS, MAX_DRAWN_VALUES = 10**6, 10**8
MAX_DISCOUNT = 0.99999
# By default it samples about this many outcomes, in so many draws at the least and at the most.
_OUTCOMES_TO_DRAW, _FEWEST_DRAWS, _USUAL_DRAWS = 2e7, 200, 1000


def plan(
    table: Any,
    rewards: Any = None,
    *,
    discount: float | None = None,
    average: bool = False,
    ends: Sequence[Label] | None = None,
    restarts: Sequence[Label] | None = None,
    blank: str | None = None,
    level: float = 0.95,
    draws: int | None = None,
    seed: int | None = 0,
    where: Where = None,
    state: str | None = None,
    action: str | None = None,
    next_state: str | None = None,
    reward: str | None = None,
    cost: str | None = None,
    count: str | None = None,
    done: str | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
) -> Plan:
    """Recommend an action for each state in a log of state, action, next state and reward.

    It optimises the total, discounted by 0.99 unless told otherwise (1 is for logs with ends), or
    with `average` the long-run reward per step.

    `rewards` is a second table, for a log that has none. `ends` names the states in which nothing
    more is earned, and `restarts` those after which the process starts anew. A `blank` next state
    is an "end", or its row is to "skip". `draws` from the posterior give P(best) and the intervals:
    1,000 by default, fewer for a large model. `state` to `done` name columns.
    """
    discount = _discount(discount, average)
    level = checks.number("level", level, 0.01, 0.999)
    rng = np.random.default_rng(checks.seed(seed))
    if blank is not None:
        checks.one_of("meaning of a blank", blank, ("end", "skip"))
    ends, restarts = _listed("ends", ends), _listed("restarts", restarts)
    given = {"state": state, "action": action, "next_state": next_state}
    log = read_transitions(
        read_table(table, where=where, sheet=sheet, decimal=decimal),
        None if rewards is None else read_table(rewards, decimal=decimal),
        given | {"reward": reward, "cost": cost, "count": count, "done": done},
        blank,
        {*(ends or ()), *(restarts or ())},
    )
    if restarts is not None:
        log = with_restarts(log, named_restarts(log, restarts))
    is_end = guessed_ends(log) if ends is None else named_ends(log, ends)
    if average and (is_end.any() or log.arrivals[-1]):
        hint = f" {question(log, is_end)}" if ends is None and is_end.any() else ""
        raise InputError(
            "this log has ends, after which the average is 0; for the total, say "
            f"{option('discount', 1)}.{hint}"
        )
    evidence = Evidence.create(log, is_end, discount)
    if ends is None and _guess_matters(log, is_end, evidence):
        raise InputError(f"the best plan depends on what the log omits. {question(log, is_end)}")

    posterior = Posterior.create(evidence, log.listed_rewards)
    most = min(MAX_DRAWS, MAX_DRAWN_VALUES // is_end.size)
    if draws is None:
        affordable = _OUTCOMES_TO_DRAW / posterior.layout.probs.size
        draws = min(int(np.clip(affordable, _FEWEST_DRAWS, _USUAL_DRAWS)), most)
    draws = checks.integer("draws", draws, 40, most)

    p_best = _p_best(evidence, posterior, draws, rng)
    actions = _recommended(evidence, p_best)
    values = log.sign * evidence.objective(actions)
    drawn = log.sign * _sampled_objectives(evidence, posterior, actions, draws, rng)
    low, high = np.quantile(drawn, [(1 - level) / 2, (1 + level) / 2], axis=0)
    figures = np.column_stack([values, np.minimum(low, values), np.maximum(high, values)])
    # What is left of an exact zero after solving is rounding.
    figures[np.abs(figures) < evidence.criterion.tolerance] = 0.0

    rows = []
    for index in np.flatnonzero(~is_end):
        name, pair = log.states[index], (index, actions[index])
        visits, sureness = int(evidence.visits[pair]), float(p_best[pair])
        rows.append(
            StateRow(name, log.actions[pair[1]], visits, sureness, *figures[index].tolist())
            if visits
            else StateRow(name, None, 0, None, None, None, None)
        )
    unseen = np.argwhere(evidence.available & (evidence.visits == 0))
    return Plan(
        states=tuple(rows),
        unseen=tuple((log.states[s], log.actions[a]) for s, a in unseen),
        ends=tuple(log.states[index] for index in np.flatnonzero(is_end)),
        discount=discount,
        level=level,
        log=log,
    )


def _listed(keyword: str, states: Any) -> list[str] | None:
    if states is None:
        return None
    return list(map(spelled, checks.one_or_several(keyword, states, MAX_PAIRS)))


def _discount(given: float | None, average: bool) -> float | None:
    """None stands for the average."""
    if checks.flag("average", average):
        if given is not None:
            raise InputError("ask for the average or for a discount, not both")
        return None
    discount = checks.number("discount", 0.99 if given is None else given, 0, 1)
    if MAX_DISCOUNT < discount < 1:
        raise InputError(
            f"a discount below 1 must be at most {MAX_DISCOUNT}; or say {option('average', True)}"
        )
    return discount


def _guess_matters(log: Transitions, ends: Bools, evidence: Evidence) -> bool:
    """Whether the plan would be another if the states that were taken as ends restarted.

    The plain total needs ends. So does a task that pays nothing until it is over, such as a game.
    """
    pays_on_the_way = evidence.rewards.totals[evidence.next_states < ends.size].any()
    if not ends.any() or evidence.criterion.discount == 1 or not pays_on_the_way:
        return False
    restarting = Evidence.create(
        with_restarts(log, ends), ends & False, evidence.criterion.discount
    )
    agreed = evidence.best & restarting.best[:, : len(log.actions)]
    return bool((evidence.best.any(axis=1) & ~agreed.any(axis=1)).any())


def _p_best(
    evidence: Evidence, posterior: Posterior, draws: int, rng: np.random.Generator
) -> Floats:
    """(states, actions): how often each pair is best, if only logged pairs are used after it."""
    layout, (states, actions) = posterior.layout, evidence.visits.shape
    pairs = transforms.choice_states(layout) * actions + layout.actions
    tried = np.append(evidence.visits, np.zeros(actions))[pairs] > 0
    # Where nothing was tried, every choice may be used.
    usable = transforms.gaps(layout, tried.astype(float)) == 0
    wins, every = np.zeros((states + 1) * actions), usable.all()
    for model in posterior.samples(draws, rng):
        optimum = evidence.criterion.solve(model if every else transforms.restrict(model, usable))
        if optimum is not None:
            wins[pairs] += evidence.criterion.are_best(model, optimum)
    return wins.reshape(-1, actions)[:states] / draws


def _recommended(evidence: Evidence, p_best: Floats) -> Ints:
    """The best action by the log's own frequencies, unless one tried as often is likelier best.

    So neither the prior nor one lucky transition can carry a recommendation.
    """
    visits = evidence.visits
    enough = visits >= (visits * evidence.best).max(axis=1, keepdims=True)
    candidates = evidence.available & enough & ~evidence.idle
    actions: Ints = np.where(candidates, p_best + 1e-9 * evidence.best, -1.0).argmax(axis=1)
    return actions


def _sampled_objectives(
    evidence: Evidence, posterior: Posterior, actions: Ints, draws: int, rng: np.random.Generator
) -> Floats:
    """(draws, states): the value or gain of taking these actions, in each sampled MDP."""
    policy = posterior.layout.first[:-1].astype(np.int64)
    earlier = evidence.available & (np.arange(evidence.available.shape[1]) < actions[:, np.newaxis])
    policy[: actions.size] += earlier.sum(axis=1)
    optima = map(evidence.criterion.solve, posterior.samples(draws, rng, policy))
    objectives = [optimum.objective[: actions.size] for optimum in optima if optimum is not None]
    if len(objectives) < draws / 2:
        raise InputError(
            "by this log, the plan may well never end; use a discount below 1 or a longer log"
        )
    return np.array(objectives)
