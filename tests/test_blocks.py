import numpy as np
import pytest

from sortes import InputError, Rng, blocks, envs


@pytest.mark.parametrize("horizon", [None, 3])
@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ([(0, 0), (1, 0), (0, 1)], "states in order"),
        ([(0, 0)] * 5, "as many samples"),
        ([(0, 0), (0, 1)], "every state"),
        ([(1, 0), (1, 1)], "every state"),
    ],
)
def test_a_model_that_is_filled_wrongly_is_refused(horizon, pairs, message):
    problem, rng = envs.RiverSwim(2, horizon=horizon).problem(10), Rng.from_seed(0)
    posterior = blocks.MDPPosterior.create(problem)
    model = posterior.create_model()
    with pytest.raises(InputError, match=message):
        for state, action in pairs:
            posterior.add_sample(model, state, action, rng)
        blocks.create_policy(problem).solve(model, rng)


def test_no_outcome_is_written_out_of_bounds():
    model = blocks.SparseMDP.create(states=2, choices=2, outcomes=1)
    model.add_choice(0, 0, 0.0, 0.0)
    with pytest.raises(InputError, match="no such next state"):
        model.add_outcome(2, 1.0)
    model.add_outcome(1, 1.0)
    with pytest.raises(InputError, match="full"):
        model.add_outcome(0, 1.0)
    counts, short = blocks.TransitionCounts.create(20, 1), np.zeros(19)
    with pytest.raises(InputError, match="too short"):
        blocks.Dirichlet.create(20).sample(counts, 0, short.astype(np.uint32), short, None)
