"""What a learner maximises where episodes end or rewards are discounted, and Gymnasium."""

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import sortes
from sortes import InputError, Learner

AGENTS = ["opsrl", "psrl", "ucrl2:width=0.05", "imed-rl", "q-learning"]


def walk(learner, steps, quick, slow, length=4):
    """In state 0, action 0 ends the episode at once. Action 1 takes a corridor to its end.

    Returns the share of the later episodes that took the corridor.
    """
    state, taken = 0, []
    for _ in range(steps):
        action = learner.act(state)
        taken += [action] * (state == 0)
        ended = state == length or (state, action) == (0, 0)
        reward = (slow if state else quick) * ended
        learner.update(state, action, reward, None if ended else state + 1, ended=ended)
        state = 0 if ended else state + 1
    return np.mean(taken[len(taken) // 2 :])


def corridor(agent, **options):
    return Learner(5, 2, seed=0, agent=agent, available={s: [0] for s in range(1, 5)}, **options)


@pytest.mark.parametrize("agent", AGENTS)
def test_a_larger_return_beats_a_quicker_one(agent):
    learner = corridor(agent)
    assert walk(learner, 20_000, quick=0.5, slow=1.0) > 0.9
    report = learner.report()
    assert (report.policy[0], report.episode_return) == (1, pytest.approx(1))
    assert report.gain == pytest.approx(1 / 6, abs=1e-5)


@pytest.mark.parametrize("agent", ["opsrl", "psrl"])
@pytest.mark.parametrize(("discount", "best"), [(0.7, 0), (0.95, 1)])
def test_a_discount_weighs_the_wait(agent, discount, best):
    learner = corridor(agent, discount=discount)
    assert walk(learner, 20_000, quick=0.5, slow=1.0) == pytest.approx(best, abs=0.1)
    report = learner.report()
    assert report.policy[0] == best
    assert report.episode_return == pytest.approx(max(0.5, discount**4))


@pytest.mark.parametrize("discount", [0.0, 0.3, 0.6, 0.9])
def test_a_discounted_learner_plays_as_the_solver_would(discount):
    mdp = sortes.envs.Garnet(states=6, actions=3, seed=4).mdp
    learner, counts = Learner(6, 3, seed=0, discount=discount, agent="psrl"), mdp.dense() * 1e9
    for state, action, target in np.argwhere(counts).tolist():
        count = round(counts[state, action, target])
        learner.observe(state, action, mdp.rewards[state, action], target, count)
    best = sortes.solve(mdp, discount=discount).policy.tolist()
    assert [learner.act(state) for state in range(6)] == best
    assert list(learner.report().policy.values()) == best


def test_ending_is_worth_something_where_the_range_holds_only_costs():
    learner = Learner(1, ["pay and leave", "stay"], seed=0, agent="psrl", reward_range=(-5, -1))
    learner.observe(0, "stay", -1, 0, 10**6)
    learner.observe(0, "pay and leave", -5, None, 10**6, ended=True)
    assert learner.act(0) == learner.report().policy[0] == "pay and leave"


def test_the_state_given_with_an_end_changes_nothing():
    learners = [Learner(3, 1) for _ in range(3)]
    for learner, given in zip(learners, (0, 2, None), strict=True):
        for _ in range(3):
            learner.update(0, 0, 1, 1)
            learner.update(1, 0, 1, given, ended=True)
    assert learners[0].to_dict() == learners[1].to_dict() == learners[2].to_dict()


def test_it_walks_the_cliff_although_every_step_costs():
    env = gymnasium.make("CliffWalking-v1")
    learner = Learner.for_gymnasium(env, seed=0)
    assert np.median(learner.train(env, 30_000).returns[-50:]) > -25
    assert learner.report().episode_return == pytest.approx(-13)


def test_the_policy_for_the_frozen_lake_takes_the_slow_safe_route():
    env = gymnasium.make("FrozenLake-v1")
    learner = Learner.for_gymnasium(env, seed=1)
    learner.train(env, 100_000)
    mdp = sortes.MDP.from_gymnasium(env)
    policy = [action or 0 for action in learner.report().policy.values()]
    assert sortes.evaluate_policy(mdp, policy, horizon=100).from_start > 0.7


def test_blackjack_trains_with_no_wrapper():
    env = gymnasium.make("Blackjack-v1")
    learner = Learner.for_gymnasium(env, seed=0)
    training = learner.train(env, 10_000)
    policy = learner.report().policy
    assert [policy[total, 10, 0] for total in (10, 20)] == [1, 0]
    # Random play returns -0.39, and the best play -0.04.
    assert training.returns[-3000:].mean() > -0.33
    assert training.to_frame()["return"].sum() == training.returns.sum()


class Echo(gymnasium.Env):
    """It pays for the action whose first entry is that of the observation."""

    observation_space = spaces.Tuple(
        (spaces.MultiDiscrete([2, 2], start=[1, 5]), spaces.Discrete(1))
    )
    action_space = spaces.MultiDiscrete([2, 1], start=[1, 0])

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.seen = self.np_random.integers([1, 5], [3, 7]), 0
        return self.seen, {}

    def step(self, action):
        assert action in self.action_space and isinstance(action, np.ndarray)
        return self.seen, float(action[0] == self.seen[0][0]), True, False, {}


def test_nested_spaces_are_named_by_tuples():
    learner = Learner.for_gymnasium(Echo(), seed=0)
    learner.train(Echo(), 300)
    assert learner.report().policy == {((a, b), 0): (a, 0) for a in (1, 2) for b in (5, 6)}


def test_a_time_limit_is_not_learned_as_a_move():
    learner = Learner(16, 4, seed=0)
    env = gymnasium.make("FrozenLake-v1", is_slippery=False, max_episode_steps=8)
    learner.train(env, 3000)
    assert all(len(pair["next"]) == 1 for pair in learner.to_dict()["pairs"])


@pytest.mark.parametrize(("name", "cause"), [("CartPole-v1", "Discrete"), ("FrozenLake-v1", "16")])
def test_an_environment_must_fit(name, cause):
    with pytest.raises(InputError, match=cause):
        Learner(6, 2).train(gymnasium.make(name), 10)
