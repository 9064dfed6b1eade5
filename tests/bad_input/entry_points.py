"""Every public call, with arguments that work. Paths are relative to a copy of examples/."""

import functools
import inspect
import secrets

import gymnasium
import numpy as np

import sortes
from sortes import bounds, envs
from sortes.agents.registry import AGENTS
from sortes.envs.registry import ENVIRONMENTS, as_environment
from sortes.study.check_agent import SMOKE_PROBLEMS
from sortes.study.engine.job import Job

ARMS = "bernoulli:means=0.5,0.4"
RIVER = envs.RiverSwim(states=3)
CHANCES, REWARDS = [[[1, 0], [0.5, 0.5]], [[1, 0], [0.1, 0.9]]], [[0.2, 0], [0, 1]]
STUDY = {"env": ARMS, "steps": 10, "runs": 2}
_decided = []
X = {"age": 30, "device": "phone"}


def bandit():
    return sortes.Bandit(["A", "B", "C"], seed=0)


def contextual():
    made = sortes.ContextualBandit(["A", "B", "C"], seed=0, agent="linear-thompson")
    made.update("A", 1, X)
    return made


def shop():
    arms = {"A": {"price": 1}, "B": {"price": 2}}
    return sortes.ContextualBandit(arms, seed=0, agent="linear-thompson")


def assortment():
    return sortes.AssortmentBandit({"tea": 5, "pie": 8}, 2, seed=0)


def learner():
    return sortes.Learner(3, 2, seed=0)


def experiment():
    made = sortes.Experiment.create("many.db", secrets.token_hex(8), ["A", "B", "C"], seed=0)
    _decided.append(made.decide().id)
    return made


@functools.cache
def study():
    return sortes.compare(ARMS, ["greedy"], 10, 2)


@functools.cache
def swept():
    return sortes.sweep("random-bernoulli:arms={2,3}", ["greedy"], 10, 2)


def trace():
    return sortes.trace(RIVER, steps=10, diameters=False)


def mdp():
    return sortes.MDP(CHANCES, REWARDS)


def store():
    experiment().close()
    return sortes.Experiment


def _stored():
    with experiment() as made:
        return {"database": "many.db", "name": made.name}


def _saved():
    bandit().save("saved.json")
    return {"path": "saved.json"}


def package():
    return sortes


# Each gives the owner, which is made anew for every call, and its methods' arguments.
CALLS = {
    package: {
        "simulate": STUDY | {"agent": "greedy"},
        "compare": STUDY | {"agents": ["greedy"]},
        "sweep": {"problems": [ARMS], "agents": ["greedy"], "steps": 10, "runs": 2},
        "rollout": {"env": ARMS, "agent": "greedy"},
        "trace": {"env": RIVER, "steps": 10, "diameters": False},
        "check_agent": {"agent": "greedy"},
        "load": _saved,
        "MDP": {"transitions": CHANCES, "rewards": REWARDS},
        "solve": {"mdp": RIVER},
        "evaluate_policy": {"mdp": RIVER, "policy": "uniform"},
        "communication": {"mdp": RIVER},
        "diameter": {"mdp": RIVER},
        "hitting_times": {"mdp": RIVER},
        "mixing_time": {"mdp": RIVER},
        "stationary_law": {"mdp": RIVER},
        "Bandit": {"arms": 2},
        "ContextualBandit": {"arms": 2},
        "AssortmentBandit": {"revenues": [1, 2], "capacity": 1},
        "Learner": {"states": 2, "actions": 2},
        "analyze": {"table": "headline_counts.csv", "where": ["test_id=spring"]},
        "evaluate": {"table": "decisions.csv"},
        "replay": {"table": "decisions.csv", "agent": "greedy", "where": ["week=1"], "runs": 2},
        "forecast": {"rates": [0.1, 0.5], "runs": 2, "max_visitors": 1000},
        "plan": {"table": "machine_log.csv", "rewards": "machine_costs.csv", "draws": 100},
    },
    mdp: {
        "from_outcomes": {
            "state": [0, 1],
            "action": 0,
            "next_state": [1, 0],
            "probability": 1,
            "reward": 1,
        },
        "from_gymnasium": {"env": "FrozenLake-v1"},
        "read": {"source": "taxicab.csv"},
    },
    study: {"summary": {}, "plot": {}, "save": {"path": "study.npz"}, "get": {"key": "greedy"}},
    swept: {"summary": {}, "plot": {}, "slopes": {"against": "arms"}},
    trace: {"plot": {}},
    bandit: {
        "choose": {},
        "choose_many": {"count": 2},
        "choose_top": {"count": 2},
        "allocation": {},
        "update": {"arm": "A", "reward": 1},
        "update_many": {"arms": ["A", "B"], "rewards": [1, 0]},
        "observe": {"arm": "A", "trials": 5, "successes": 1},
        "observe_all": {"trials": [5, 5, 5], "totals": [1, 1, 1]},
        "add_arm": {"arm": "D"},
        "remove_arm": {"arm": "A"},
        "report": {},
        "save": {"path": "saved.json"},
        "from_dict": lambda: {"saved": bandit().to_dict()},
    },
    contextual: {
        "check": {"x": X},
        "choose": {"x": X},
        "choose_many": {"contexts": [X]},
        "choose_top": {"count": 2, "x": X},
        "allocation": {"x": X},
        "allocation_many": {"contexts": [X]},
        "update": {"arm": "A", "reward": 1, "x": X},
        "update_many": {"arms": ["A"], "rewards": [1], "contexts": [X]},
        "add_arm": {"arm": "D"},
        "remove_arm": {"arm": "A"},
        "save": {"path": "saved.json"},
        "from_dict": lambda: {"saved": contextual().to_dict()},
    },
    shop: {
        "choose": {},
        "add_arm": {"arm": "C", "features": {"price": 3}},
        "set_features": {"arm": "A", "features": {"price": 3}},
    },
    assortment: {
        "choose": {},
        "update": {"offer": ["tea"], "purchase": "tea"},
        "save": {"path": "saved.json"},
        "from_dict": lambda: {"saved": assortment().to_dict()},
    },
    learner: {
        "for_gymnasium": lambda: {"env": gymnasium.make("FrozenLake-v1")},
        "act": {"state": 0},
        "update": {"state": 0, "action": 1, "reward": 1, "next_state": 2},
        "observe": {"state": 0, "action": 1, "reward": 1, "next_state": 2, "count": 3},
        "train": lambda: {
            "env": gymnasium.make("sortes.gym:sortes/RiverSwim-v0", states=3),
            "steps": 3,
        },
        "save": {"path": "saved.json"},
        "from_dict": lambda: {"saved": learner().to_dict()},
    },
    store: {
        "create": lambda: {"database": "many.db", "name": secrets.token_hex(8), "arms": ["A"]},
        "open": _stored,
        "delete": _stored,
        "names": {"database": "many.db"},
    },
    experiment: {
        "decide": {},
        "decide_many": {"requests": 2},
        "reward": lambda: {"id": _decided[-1], "value": 1},
        "reward_many": lambda: {"values": {_decided[-1]: 1}},
        "add_arm": {"arm": "D"},
        "pause_arm": {"arm": "A"},
        "resume_arm": {"arm": "A"},
        "remove_arm": {"arm": "A"},
        "set_share": {"arm": "A", "share": 0.1},
        "configure": {"floor": 0.1},
        "add_reward": lambda: {"id": _decided[-1], "value": 0},
        "end": {"winner": "A"},
        "erase": {"unit": 7},
        "export": {"path": "log.csv"},
    },
}

# What some functions pass on to others.
PASSED_ON = {
    "package.compare": [
        *("batch", "delay", "fast_forward", "checkpoints"),
        *("workers", "executor", "resume", "progress"),
    ],
    "study.plot": [
        *("bounds", "band", "realized", "log_x", "log_y"),
        *("lai_robbins", "title", "size", "ax"),
    ],
    "swept.plot": ["title", "size"],
    "mdp.read": [
        *("reward", "cost", "start", "transitions", "state", "action", "next_state"),
        *("probability", "done", "ends", "where", "sheet", "decimal"),
    ],
}

BOUNDS = {
    name: function
    for name, function in inspect.getmembers(bounds, inspect.isfunction)
    if function.__module__ == bounds.__name__ and not name.startswith("_")
}

REQUIRED_SETTINGS = {
    "means": [0.5, 0.4],
    "weights": [0.5, 0.4],
    "revenues": [1, 2],
    "capacity": 1,
    "id": "FrozenLake-v1",
    "mdp": RIVER.mdp,
}
OWN_SETTINGS = {
    "labelled": {"table": "customers.csv", "label": "best_offer"},
    "softmax-mdp": {
        "weights": np.zeros((2, 2, 2, 2)),
        "rewards": REWARDS,
        "contexts": [[0.5]],
        "horizon": 3,
    },
}


def start_environment(name, **settings):
    env = ENVIRONMENTS.classes()[name](**settings)
    env.problem(10), env.start(10), env.spec(), env.lai_robbins()


def start_agent(name, **settings):
    agent = AGENTS.classes()[name](**settings)
    for kind in agent.kinds:
        Job(as_environment(SMOKE_PROBLEMS[kind]), agent, np.array([10]), 0).start()
