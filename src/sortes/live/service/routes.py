"""The endpoints for experiments."""

import asyncio
from itertools import chain
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import Header, Path
from fastapi.responses import StreamingResponse

from sortes.core.errors import InputError
from sortes.live.experiment import Experiment
from sortes.live.export import BYTE_ORDER_MARK
from sortes.live.service import schemas
from sortes.live.service.fast_routes import FastRoutes
from sortes.live.service.group_commit import Call, GroupCommitQueue

CLIENT_ROUTES = frozenset({"decide", "reward", "add_reward", "decide_many", "reward_many"})
"""The names of those that the client token may call."""

Name = Annotated[str, Path(description="The experiment's name.", examples=["banner"])]
Arm = Annotated[str, Path(description="The arm's name.", examples=["C"])]
Id = Annotated[str, Path(description="The decision's id.", examples=[schemas.EXAMPLE_ID])]
Key = Annotated[str | None, Header(description="Makes a retry safe, as a key in the body does.")]

_ONE = "/experiments/{name}"
_NO_FIELDS = schemas.DecisionRequest()


def _documented(tag: str, gives: type | None = None, status: int = 200) -> dict[str, Any]:
    return {"tags": [tag], "responses": {status: {"model": gives}} if gives else {}}


def add_decision_routes(routes: FastRoutes, queue: GroupCommitQueue) -> None:
    tag = "Decide and reward"

    @routes.add("POST", f"{_ONE}/decisions", **_documented(tag, schemas.Decision))
    async def decide(
        name: Name, body: schemas.DecisionRequest = _NO_FIELDS, idempotency_key: Key = None
    ) -> Any:
        """Choose an arm to show."""
        key = _one_key(body.key, idempotency_key)
        decision = await queue.write(
            name,
            lambda e: e.decide(body.eligible, unit=body.unit, context=body.context, key=key),
            # A contextual model may have to be compiled, or learned anew.
            may_be_slow=body.context is not None,
        )
        return decision._asdict()

    @routes.add("PUT", f"{_ONE}/decisions/{{id}}/reward", **_documented(tag, schemas.Receipt))
    async def reward(name: Name, id: Id, body: schemas.Reward) -> Any:
        """Record a decision's reward. A repeat changes nothing, and another value is refused."""
        receipt = await queue.write(name, lambda e: e.reward(id, body.reward))
        return receipt._asdict()

    @routes.add("POST", f"{_ONE}/decisions/batch", **_documented(tag, schemas.Decisions))
    async def decide_many(
        name: Name, body: schemas.DecisionRequests, idempotency_key: Key = None
    ) -> Any:
        """Make all of these decisions, or none."""
        requests = [vars(request) for request in body.requests]
        decisions = await queue.write(
            name,
            lambda e: e.decide_many(requests, key=idempotency_key),
            may_be_slow=any(request.context is not None for request in body.requests),
        )
        return {"decisions": [decision._asdict() for decision in decisions]}

    @routes.add("POST", f"{_ONE}/rewards", **_documented(tag, schemas.Receipts))
    async def reward_many(name: Name, body: schemas.Rewards) -> Any:
        """Record all of these rewards, or none."""
        pairs = [(sent.id, sent.reward) for sent in body.rewards]
        receipts = await queue.write(name, lambda e: e.reward_many(pairs))
        return {"receipts": [receipt._asdict() for receipt in receipts]}

    @routes.add("POST", f"{_ONE}/rewards/add", **_documented(tag, schemas.Addition))
    async def add_reward(name: Name, body: schemas.AddedReward, idempotency_key: Key = None) -> Any:
        """Add to the total of a unit or of a decision: orders add up, and a refund subtracts."""
        key = _one_key(body.key, idempotency_key)
        addition = await queue.write(
            name, lambda e: e.add_reward(value=body.value, unit=body.unit, id=body.id, key=key)
        )
        return addition._asdict()


def add_experiment_routes(routes: FastRoutes, queue: GroupCommitQueue) -> None:
    api, tag = routes.api, "Manage experiments"
    gives_report, created = _documented(tag, schemas.Report), _documented(tag, schemas.Report, 201)

    async def changed(name: str, change: Call) -> Any:
        await queue.write(name, change, may_be_slow=True)
        return await report(name)

    @api.get("/experiments", **_documented(tag, schemas.Names))
    async def experiments() -> Any:
        """List the experiments."""
        return {"experiments": await asyncio.to_thread(queue.names)}

    @routes.add("POST", "/experiments", 201, **created)
    async def create(body: schemas.NewExperiment) -> Any:
        """Create an experiment."""
        settings = body.model_dump(exclude_none=True)
        await asyncio.to_thread(lambda: Experiment.create(queue.location, **settings).close())
        return await report(body.name)

    @api.get(_ONE, **gives_report)
    async def report(name: Name) -> Any:
        """Read the verdict, and each arm's mean, lift and share of the traffic."""
        return (await queue.read(name, Experiment.report)).to_dict()

    @routes.add("PATCH", _ONE, **gives_report)
    async def configure(name: Name, body: schemas.SettingsChange) -> Any:
        """Change the floor, the window or both."""
        return await changed(name, lambda e: e.configure(floor=body.floor, window=body.window))

    @routes.add("POST", f"{_ONE}/arms", 201, **created)
    async def add_arm(name: Name, body: schemas.NewArm) -> Any:
        """Add an arm, or bring back a removed one."""
        return await changed(name, lambda e: e.add_arm(body.arm))

    @routes.add("PATCH", f"{_ONE}/arms/{{arm:path}}", **gives_report)
    async def change_arm(name: Name, arm: Arm, body: schemas.ArmChange) -> Any:
        """Pause or resume an arm, or give it a fixed share of the traffic."""
        if ("share" in body.model_fields_set) == (body.status is not None):
            raise InputError("give either a status or a share")
        if body.status is None:
            return await changed(name, lambda e: e.set_share(arm, body.share))
        change = Experiment.pause_arm if body.status == "paused" else Experiment.resume_arm
        return await changed(name, lambda e: change(e, arm))

    @api.delete(f"{_ONE}/arms/{{arm:path}}", **gives_report)
    async def remove_arm(name: Name, arm: Arm) -> Any:
        """Take an arm out of the running. Its decisions stay in the log."""
        return await changed(name, lambda e: e.remove_arm(arm))

    @api.get(f"{_ONE}/export", response_class=StreamingResponse, **_documented(tag))
    async def export(name: Name) -> StreamingResponse:
        """Download the log as CSV, one row a decision."""
        chunks = chain([BYTE_ORDER_MARK], await queue.read(name, Experiment.csv))
        saved_as = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name)}.csv"}
        return StreamingResponse(chunks, headers=saved_as, media_type="text/csv")

    @routes.add("POST", f"{_ONE}/erase", **_documented(tag, schemas.Erased))
    async def erase(name: Name, body: schemas.Erasure) -> Any:
        """Forget a unit's id, contexts and keys. Its counts stay."""

        def erase_apart() -> int:
            # Rewriting a SQLite file takes a while, in which the shared connection can still read.
            with Experiment.open(queue.location, name) as experiment:
                return experiment.erase(body.unit)

        return {"erased": await asyncio.to_thread(erase_apart)}

    @routes.add("POST", f"{_ONE}/end", **gives_report)
    async def end(name: Name, body: schemas.End) -> Any:
        """End the experiment: serve one arm from now on, and freeze the report."""
        return await changed(name, lambda e: e.end(body.winner))

    @api.delete(_ONE, status_code=204, **_documented(tag))
    async def delete(name: Name) -> None:
        """Delete the experiment with its whole log, for good."""
        await asyncio.to_thread(queue.delete, name)


def _one_key(in_body: str | int | None, in_header: str | None) -> str | None:
    key = in_header if in_body is None else str(in_body)
    if in_header not in (None, key):
        raise InputError("the Idempotency-Key header and the body's key differ")
    return key
