"""The classes that decide inside a user's program, each with some history behind it."""

import numpy as np
import polars as pl

import sortes
from benchmarks.cases.agents import SEED, garnet
from benchmarks.cases.case import Case, calls, series

BATCH = 1000


def reporting_and_saving(learner):
    name = type(learner).__name__
    yield from calls(f"{name}.", {"report": learner.report, "save": lambda: learner.save("a.json")})
    yield Case(f"`load({name})`", lambda: sortes.load("a.json"))


@series("arms", 10, 1000)
def bandit(arms):
    random = np.random.default_rng(SEED)
    trials = random.integers(100, 10_000, arms)
    wins = random.binomial(trials, random.uniform(0.02, 0.04, arms))
    played, rewards = random.integers(arms, size=BATCH), random.binomial(1, 0.03, BATCH)
    yield Case("`Bandit`", lambda: sortes.Bandit(arms, seed=SEED))
    bandit = sortes.Bandit(arms, seed=SEED)
    bandit.observe_all(trials, wins)
    table = {
        "choose": bandit.choose,
        "update": lambda: bandit.update(3, 0),
        f"choose_many({BATCH})": lambda: bandit.choose_many(BATCH),
        f"update_many({BATCH})": lambda: bandit.update_many(played, rewards),
        "choose_top(3)": lambda: bandit.choose_top(3),
        "observe": lambda: bandit.observe(3, 100, 3),
        "update, allocation": lambda: (bandit.update(3, 0), bandit.allocation()),
        "add_arm, remove_arm": lambda: (bandit.add_arm(arms), bandit.remove_arm(arms)),
        "observe_all": lambda: sortes.Bandit(arms).observe_all(trials, wins),
    }
    yield from calls("Bandit.", table)
    yield from reporting_and_saving(bandit)


@series("features", 5, 20)
def contextual_bandit(features):
    random, rows = np.random.default_rng(SEED), 200
    contexts = pl.DataFrame(random.normal(size=(rows, features)))
    context = contexts.row(0, named=True)
    played, rewards = random.integers(10, size=rows), random.binomial(1, 0.3, rows)
    bandit = sortes.ContextualBandit(10, seed=SEED)
    table = {
        f"update_many({rows})": lambda: bandit.update_many(played, rewards, contexts),
        f"choose_many({rows})": lambda: bandit.choose_many(contexts),
        "choose": lambda: bandit.choose(context),
        "update": lambda: bandit.update(3, 0, context),
        "allocation": lambda: bandit.allocation(context),
        f"allocation_many({rows})": lambda: bandit.allocation_many(contexts),
        "add_arm, remove_arm": lambda: (bandit.add_arm(10), bandit.remove_arm(10)),
    }
    yield from calls("ContextualBandit.", table)
    yield from reporting_and_saving(bandit)


@series("items", 20, 1000)
def assortment_bandit(items):
    random = np.random.default_rng(SEED)
    shop = sortes.AssortmentBandit(dict(enumerate(random.random(items))), capacity=10, seed=SEED)

    def serve():
        for place in random.integers(20, size=100):
            offer = shop.choose()
            shop.update(offer, offer[place] if place < len(offer) else None)

    yield Case("`AssortmentBandit.choose, update`", serve, 100)
    yield from reporting_and_saving(shop)


@series("states", 10, 100)
def learner(states):
    import gymnasium

    steps, mdp = 5000, garnet(states).mdp
    env = gymnasium.make("sortes.gym:sortes/Tabular-v0", mdp=mdp)
    learner = sortes.Learner(states, 4, seed=SEED)

    def play():
        fresh, (state, _) = sortes.Learner(states, 4, seed=SEED), env.reset(seed=SEED)
        for _ in range(steps):
            action = fresh.act(state)
            next_state, reward, *_ = env.step(action)
            fresh.update(state, action, reward, next_state)
            state = next_state

    yield Case(f"`Learner.act, update` with Gymnasium, a step of {steps:,}", play, steps)
    yield Case(f"`Learner.train`, a step of {steps:,}", lambda: learner.train(env, steps), steps)
    yield Case("`Learner.for_gymnasium`", lambda: sortes.Learner.for_gymnasium(env, seed=SEED))
    ending = sortes.Learner(states, 4, seed=SEED, discount=0.99)
    yield Case("`Learner.update(ended=True)`", lambda: ending.update(0, 1, 1.0, None, ended=True))
    yield Case("`Learner.observe`", lambda: learner.observe(0, 1, 0.5, 2))
    yield from reporting_and_saving(learner)
