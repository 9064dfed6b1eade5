"""What an agent's state may do besides `act` and `update`.

A state declares a capability by having its method. The classes in `online/` ask `offers`, and never
ask for a state's type, so a user's agent gets all that a built-in one does. Methods that take `rng`
or are marked "compiled" are called from compiled code. The others are plain Python, and may use
NumPy freely. Arms, states and actions are indexes.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

from numpy.typing import NDArray

from sortes.core.arrays import Bools, Floats, Ints
from sortes.numerics.random.rng import Rng
from sortes.posteriors.arm_stats import ArmStats


def offers(state: object, method: str) -> bool:
    return callable(getattr(type(state), method, None))


# Bandits


class Scores(Protocol):
    def scores(self, rng: Rng) -> Floats:
        """This round's score of each arm, of which `act` would play the largest.

        It lets a bandit rank arms, or choose among some. The next call may overwrite the array.
        """


class Probabilities(Protocol):
    def probabilities(self, eligible: Ints) -> Floats:
        """The probability that each eligible arm has the largest score. Nothing changes.

        Without it, an allocation is counted from trial choices.
        """


class TakesPrior(Protocol):
    def set_prior(self, arms: Ints, first: Floats, second: Floats, real: bool) -> bool:
        """Give these arms of a new state the priors Beta(first, second), or N(first, second²)
        where rewards are `real`. Returns False if it takes no prior of that family.
        """


class ObservesSums(Protocol):
    def observe(self, arm: int, trials: float, total: float) -> None:
        """Learn many rewards at once (compiled).

        A bandit can then rebuild the state, to take counts, change its arms, forget and be loaded.
        """


class KeepsStats(Protocol):
    """In place of `observe`, for a state that keeps its own `ArmStats`. Both are compiled."""

    def arm_stats(self) -> ArmStats: ...

    def refit(self) -> None:
        """Follow `arm_stats` and the priors, which the caller has changed."""


# Contextual bandits


class ChoosesAmong(Protocol):
    def choose(self, context: Floats, eligible: Bools, rng: Rng) -> int:
        """As `act`, among the eligible arms."""


class ChoosesInBatches(Protocol):
    def choose_batch(self, rows: Floats, eligible: Bools, rng: Rng) -> Ints | None:
        """An arm for each one-row context, from Python. None if `choose` would be as quick."""


class AdmitsRows(Protocol):
    """`update` in two compiled halves, between which the caller adds products with arm features."""

    def admit(self, arm: int, row: Floats) -> Floats:
        """Note a context. Returns the array that `learn` reads, which starts with that context."""

    def learn(self, arm: int, reward: float) -> None: ...


class LimitsOutliers(Protocol):
    def as_learned(self, rows: Floats) -> Floats:
        """The recent contexts as they were learned, for a report that averages over them."""

    def reward_as_learned(self, reward: float) -> float:
        """What the next update would take this reward for. Random effects learn the same."""


class NotesChoices(Protocol):
    def note_choice(self) -> None:
        """The caller has made a choice from `draws`, in place of calling `choose` (compiled)."""


class Draws(NamedTuple):
    """The distribution of a choice. Each array has an entry for each arm."""

    floors: Floats
    """The probability of being chosen whatever the scores, as a part of an even share."""
    contenders: Bools
    """Otherwise the one of these with the largest score is chosen. No context changes them."""
    means: Floats
    sds: Floats
    """Scores are Gaussian."""


class Predicts(Protocol):
    """A Gaussian posterior of each arm's score, which gives exact allocations and a report."""

    def predict(self, context: Floats, means: Floats, sds: Floats) -> None:
        """Write each arm's posterior mean and standard deviation (compiled).

        Where the arms share a model, the three arrays may have rows for only some of them.
        `sds` is empty where only the means are wanted.
        """

    def to_reward(self, score: float) -> float:
        """The mean reward that a score stands for (compiled). It rises with the score."""

    def draws(self, context: Floats, draws: Draws) -> None:
        """Change `draws` to how `choose` draws (compiled). They come with no floors, the eligible
        arms as contenders, and what `predict` gives, in scores or in rewards.
        """

    def loadings(self, context: Floats) -> Floats | None:
        """A square root of the covariance of the arms' scores, or None if they are independent."""


class Resizable(Protocol):
    """A contextual state that can be carried into one with other arms or more columns."""

    def stored(self) -> dict[str, tuple[str, Floats]]:
        """Its learned arrays by their saved names, each with a letter for each of its axes.

        a is an arm, m a model, x a column of the context, c a column of a model, and - any other.
        """

    def rebuild(self) -> None:
        """Compute all else from `stored`, which the caller has filled (compiled)."""


# Assortments


class StartsEpochs(Protocol):
    """It keeps all that it has learned in a field `counts`, which is a `PurchaseCounts`."""

    def start_epoch(self, revenues: Floats, rng: Rng) -> None:
        """Draw the set that `act` offers next."""


# MDPs


class ObservesTransitions(Protocol):
    def observe(
        self,
        state: int,
        action: int,
        reward: float,
        next_state: int,
        count: float,
        sum_sq_dev: float,
    ) -> None:
        """Learn that a transition came `count` times, with this mean reward (compiled).

        `sum_sq_dev` sums the squared deviations of those rewards from their mean.
        """


# Saving


class Indexes(NamedTuple):
    """An array of integers in a `state_dict`, and the range that compiled code relies on."""

    array: NDArray[Any]
    low: int
    high: int


class Saves(Protocol):
    """A state is saved part by part, so that it goes on exactly where it was.

    A part needs no method if its arrays hold only floats and flags: they are all saved. A built-in
    part with integers must have one, since compiled code would trust an index read from a file.
    """

    def state_dict(self) -> Mapping[str, Any]:
        """The arrays, `Indexes` and other parts that it needs to go on. Scratch space is left out.

        Loading writes into these same arrays, unless the part has `load_state_dict`.
        """


class Loads(Saves, Protocol):
    """A part whose `state_dict` holds new arrays, with lengths that depend on what was learned."""

    def load_state_dict(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        """Fill a new state. Raises ValueError if no state could have given these arrays."""
