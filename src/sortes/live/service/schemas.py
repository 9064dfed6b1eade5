"""The JSON that the service takes and gives. `Experiment` checks what the values mean."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

MAX_BATCH = 10_000


class Message(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class NewExperiment(Message):
    """Settings that are left out take the defaults of `Experiment.create`."""

    name: str
    arms: list[str | int]
    rewards: Literal["binary", "unit", "real"] | None = None
    window: float | str | None = Field(default=None, description='Seconds, or text such as "30m"')
    floor: float | None = None
    half_life: float | None = None
    counts: dict[str, list[float] | dict[str, float]] | None = None
    agent: str | None = None


class DecisionRequest(Message):
    model_config = ConfigDict(json_schema_extra={"examples": [{}]})

    eligible: list[str | int] | None = Field(default=None, description="The arms to choose among")
    unit: str | int | None = Field(default=None, description="A user, say, who keeps one arm")
    context: Any = Field(default=None, description="A list of numbers, or an object of features")
    key: str | int | None = Field(
        default=None, description="A retry with this key gets the same decision"
    )


class DecisionRequests(Message):
    requests: list[DecisionRequest] = Field(max_length=MAX_BATCH)


class Reward(Message):
    reward: float | bool


class IdentifiedReward(Reward):
    id: str


class Rewards(Message):
    rewards: list[IdentifiedReward] = Field(max_length=MAX_BATCH)


class NewArm(Message):
    arm: str | int


class ArmStatus(Message):
    status: Literal["active", "paused"]


class Decision(Message):
    id: str
    arm: str | int
    propensity: float = Field(description="The probability with which this arm was chosen")


class Decisions(Message):
    decisions: list[Decision]


class Receipt(Message):
    id: str
    repeated: bool = Field(description="It had been recorded before, and nothing changed")
    late: bool = Field(description="It came after the window, and replaced the zero")


class Receipts(Message):
    receipts: list[Receipt]


class Refusal(Message):
    detail: str
