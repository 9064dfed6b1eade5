"""The JSON that the service takes and gives. `Experiment` checks what the values mean.

The descriptions and examples here are what /docs and the OpenAPI description show.
"""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from sortes.live.config import Goal
from sortes.live.config import Rewards as KindOfRewards

MAX_BATCH = 10_000
EXAMPLE_ID = "1-9f2c41d07be3"


def _about(description: str, **checks: Any) -> Any:
    return Field(description=description, **checks)


def _example(body: dict[str, Any]) -> ConfigDict:
    return ConfigDict(json_schema_extra={"examples": [body]})


ArmName = str | int | float
Identifier = str | int
DecisionId = Annotated[str, _about("The id that the decision came with.")]
Floor = Annotated[
    float | None, _about("The least share of the traffic for each arm, such as 0.05.")
]
Window = Annotated[
    float | str | None,
    _about('When a missing reward becomes a zero: seconds, or text such as "30m" or "7d".'),
]


class Message(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class NewExperiment(Message):
    model_config = _example({"name": "banner", "arms": ["A", "B"]})

    name: Annotated[str, _about("Any text without a slash.")]
    arms: Annotated[list[ArmName], _about("The names of the variants to compare.")]
    rewards: Annotated[
        KindOfRewards | None,
        _about('"binary" (the default) is 0 or 1, "unit" from 0 to 1, and "real" any number.'),
    ] = None
    control: Annotated[
        ArmName | None, _about("The arm that lifts are measured from; by default the first.")
    ] = None
    goal: Annotated[
        Goal | None,
        _about('"earn" (the default) loses the least on the way; "decide" is the quickest.'),
    ] = None
    minimize: Annotated[bool | None, _about("Whether lower rewards are better.")] = None
    window: Window = None
    floor: Floor = None
    shares: Annotated[
        dict[str, float] | None, _about('Fixed shares of the traffic, such as {"A": 0.1}.')
    ] = None
    half_life: Annotated[
        float | None, _about("The decisions in which an outcome loses half its weight.")
    ] = None
    counts: Annotated[
        dict[str, list[float] | dict[str, float]] | None,
        _about("Each arm's past: [trials, successes], or [trials, mean, sd] unless binary."),
    ] = None
    agent: Annotated[str | None, _about('The algorithm; by default "thompson".')] = None
    exist_ok: Annotated[
        bool | None, _about("Succeed if this experiment exists already, and leave it as it is.")
    ] = None


class SettingsChange(Message):
    model_config = _example({"floor": 0.05, "window": "7d"})

    floor: Floor = None
    window: Window = None


class End(Message):
    model_config = _example({"winner": "B"})

    winner: Annotated[
        ArmName | None, _about("The arm to serve from now on; by default the report's winner.")
    ] = None


class Erasure(Message):
    model_config = _example({"unit": "user 7"})

    unit: Annotated[Identifier | list[Identifier], _about("The unit to forget, or a list of them.")]


class DecisionRequest(Message):
    model_config = _example({"unit": "user 7"})

    eligible: Annotated[
        list[ArmName] | None, _about("The arms to choose among; by default all active ones.")
    ] = None
    unit: Annotated[
        Identifier | None, _about("A user, say, who keeps one arm and counts as one trial.")
    ] = None
    context: Annotated[
        Any, _about('Features that the best arm may depend on, such as {"device": "phone"}.')
    ] = None
    key: Annotated[Identifier | None, _about("A retry with this key gets the same decision.")] = (
        None
    )


class DecisionRequests(Message):
    model_config = _example({"requests": [{"unit": "user 8"}, {"unit": "user 9"}]})

    requests: Annotated[
        list[DecisionRequest], _about("The body of each decision.", max_length=MAX_BATCH)
    ]


class Reward(Message):
    model_config = _example({"reward": 1})

    reward: Annotated[float | bool, _about("What the decision earned: 1 for a success, say.")]


class IdentifiedReward(Reward):
    model_config = _example({"id": EXAMPLE_ID, "reward": 1})

    id: DecisionId


class Rewards(Message):
    model_config = _example({"rewards": [{"id": EXAMPLE_ID, "reward": 1}]})

    rewards: Annotated[
        list[IdentifiedReward], _about("Each decision's id and reward.", max_length=MAX_BATCH)
    ]


class AddedReward(Message):
    model_config = _example({"unit": "user 8", "value": 1, "key": "order 1001"})

    value: Annotated[float, _about("What to add, such as an order's value. A refund is negative.")]
    unit: Annotated[Identifier | None, _about("Whose total to add to. Give this or id.")] = None
    id: Annotated[str | None, _about("The decision to add to. Give this or unit.")] = None
    key: Annotated[
        Identifier | None, _about("An order's number, say. Each key counts only once.")
    ] = None


class NewArm(Message):
    model_config = _example({"arm": "C"})

    arm: Annotated[ArmName, _about("The new arm's name.")]


class ArmChange(Message):
    model_config = _example({"status": "paused"})

    status: Annotated[Literal["active", "paused"] | None, _about("A paused arm is not served.")] = (
        None
    )
    share: Annotated[
        float | None, _about("A fixed share of the traffic, such as 0.1; null hands it back.")
    ] = None


class Decision(Message):
    id: Annotated[str, _about("Keep it, to send the reward with.")]
    arm: Annotated[ArmName, _about("The arm to show.")]
    propensity: Annotated[float, _about("The probability with which this arm was chosen.")]


class Decisions(Message):
    decisions: Annotated[list[Decision], _about("In the order of the requests.")]


class Receipt(Message):
    id: DecisionId
    repeated: Annotated[bool, _about("It had been recorded before, and nothing changed.")]
    late: Annotated[bool, _about("It came after the window, and replaced the zero.")]


class Receipts(Message):
    receipts: Annotated[list[Receipt], _about("In the order of the rewards.")]


class Addition(Message):
    id: Annotated[str, _about("The decision that it went to.")]
    total: Annotated[float, _about("That decision's total now.")]
    repeated: Annotated[bool, _about("Its key had been recorded before, and nothing changed.")]


class Erased(Message):
    erased: Annotated[int, _about("How many decisions were theirs.")]


class Names(Message):
    experiments: Annotated[list[str], _about("The experiments' names.")]


class ArmFigures(BaseModel):
    model_config = ConfigDict(extra="allow")

    arm: Annotated[ArmName, _about("Its name.")]
    trials: Annotated[float, _about("The decisions whose outcome counts so far.")]
    mean: Annotated[float | None, _about("Its estimated mean reward.")]
    low: Annotated[float | None, _about("The lower end of the mean's 95% interval.")]
    high: Annotated[float | None, _about("The upper end of that interval.")]
    lift: Annotated[float | None, _about("Its mean over the control's: 0.1 is 10% above.")]
    lift_low: Annotated[float | None, _about("The lower end of the lift's interval.")]
    lift_high: Annotated[float | None, _about("The upper end; null if it has none yet.")]
    p_best: Annotated[float, _about("The probability that it is the best arm.")]
    split: Annotated[float, _about("Its share of the traffic now.")]


class Report(BaseModel):
    model_config = ConfigDict(extra="allow")

    verdict: Annotated[str, _about("One sentence that says what to do.")]
    winner: Annotated[ArmName | None, _about("The arm that has been shown to be the best, if any.")]
    arms: Annotated[list[ArmFigures], _about("Each arm's figures.")]
    decisions: Annotated[int, _about("How many decisions it rests on.")]
    rewarded: Annotated[int, _about("How many of them have a reward.")]
    ended: Annotated[
        dict[str, Any] | None, _about("The arm that is served and the Unix time, once ended.")
    ]


class Refusal(Message):
    detail: Annotated[str, _about("The cause.")]
