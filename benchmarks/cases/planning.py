"""Models and what is computed from them."""

import numpy as np
import polars as pl

import sortes
from benchmarks.cases.agents import garnet
from benchmarks.cases.case import calls, command, series


def outcomes(mdp):
    moves = mdp.transitions.tocoo()
    state, action = np.divmod(moves.row, mdp.rewards.shape[1])
    columns = {"state": state, "action": action, "next_state": moves.col}
    return columns | {"probability": moves.data, "reward": mdp.rewards[state, action]}


@series("states", 10, 3000)
def models(states):
    mdp = garnet(states).mdp
    transitions, columns = mdp.transitions, outcomes(mdp)
    pl.DataFrame(columns).write_csv("model.csv")
    yield command("solve", "model.csv")
    table = {
        "MDP": lambda: sortes.MDP(transitions, mdp.rewards),
        "MDP.from_outcomes": lambda: sortes.MDP.from_outcomes(*columns.values()),
        "MDP.read": lambda: sortes.MDP.read("model.csv"),
        "MDP.restarted": mdp.restarted,
        "solve": lambda: sortes.solve(mdp),
        "solve(discount=0.99)": lambda: sortes.solve(mdp, discount=0.99),
        "solve(horizon=50)": lambda: sortes.solve(mdp, horizon=50),
        "solve(horizon=50, terminal=)": lambda: sortes.solve(mdp, horizon=50, terminal={0: 10}),
        "evaluate_policy": lambda: sortes.evaluate_policy(mdp, "uniform"),
        "communication": lambda: sortes.communication(mdp),
        "hitting_times(target)": lambda: sortes.hitting_times(mdp, 0),
        "stationary_law": lambda: sortes.stationary_law(mdp, "uniform"),
    }
    yield from calls("", table)


@series("states", 10, 50)
def all_pairs(states):
    """These have an answer for each pair of states."""
    mdp = garnet(states).mdp
    table = {
        "diameter": lambda: sortes.diameter(mdp),
        "mixing_time": lambda: sortes.mixing_time(mdp, "uniform"),
        "MDP.dense": mdp.dense,
    }
    return calls("", table)
