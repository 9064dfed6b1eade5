"""The endpoints for experiments."""

import asyncio
from typing import Annotated, Any

from fastapi import FastAPI, Header
from fastapi.responses import StreamingResponse

from sortes.core.errors import InputError
from sortes.live.experiment import Experiment
from sortes.live.service import schemas
from sortes.live.service.group_commit import GroupCommitQueue

_ONE = "/experiments/{name}"
_NO_FIELDS = schemas.DecisionRequest()


def add_decision_routes(app: FastAPI, queue: GroupCommitQueue) -> None:
    @app.post(f"{_ONE}/decisions", response_model=schemas.Decision)
    async def decide(
        name: str,
        body: schemas.DecisionRequest = _NO_FIELDS,
        idempotency_key: Annotated[
            str | None, Header(description="The same as the body's key")
        ] = None,
    ) -> Any:
        """Choose an arm."""
        key = idempotency_key if body.key is None else str(body.key)
        if idempotency_key not in (None, key):
            raise InputError("the Idempotency-Key header and the body's key differ")
        decision = await queue.write(
            name, lambda e: e.decide(body.eligible, unit=body.unit, context=body.context, key=key)
        )
        return decision._asdict()

    @app.put(f"{_ONE}/decisions/{{id}}/reward", response_model=schemas.Receipt)
    async def reward(name: str, id: str, body: schemas.Reward) -> Any:
        """Record a decision's reward. A repeat changes nothing, and another value is refused."""
        receipt = await queue.write(name, lambda e: e.reward(id, body.reward))
        return receipt._asdict()

    @app.post(f"{_ONE}/decisions/batch", response_model=schemas.Decisions)
    async def decide_many(
        name: str,
        body: schemas.DecisionRequests,
        idempotency_key: Annotated[str | None, Header(description="For the whole batch")] = None,
    ) -> Any:
        """Make all of these decisions, or none."""
        requests = [vars(request) for request in body.requests]
        decisions = await queue.write(name, lambda e: e.decide_many(requests, key=idempotency_key))
        return {"decisions": [decision._asdict() for decision in decisions]}

    @app.post(f"{_ONE}/rewards", response_model=schemas.Receipts)
    async def reward_many(name: str, body: schemas.Rewards) -> Any:
        """Record all of these rewards, or none."""
        pairs = [(sent.id, sent.reward) for sent in body.rewards]
        receipts = await queue.write(name, lambda e: e.reward_many(pairs))
        return {"receipts": [receipt._asdict() for receipt in receipts]}


def add_experiment_routes(app: FastAPI, queue: GroupCommitQueue) -> None:
    @app.get("/experiments")
    async def experiments() -> dict[str, list[str]]:
        """The experiments' names."""
        return {"experiments": await asyncio.to_thread(queue.names)}

    @app.post("/experiments", status_code=201)
    async def create(body: schemas.NewExperiment) -> dict[str, Any]:
        """Create an experiment. Gives its report."""
        settings = body.model_dump(exclude_none=True)
        await asyncio.to_thread(lambda: Experiment.create(queue.location, **settings).close())
        return await report(body.name)

    @app.get(_ONE)
    async def report(name: str) -> dict[str, Any]:
        """Each arm's posterior, P(best) and share of the traffic."""
        return (await queue.read(name, Experiment.report)).to_dict()

    @app.get(f"{_ONE}/export", response_class=StreamingResponse)
    async def export(name: str) -> StreamingResponse:
        """The log, as CSV."""
        return StreamingResponse(await queue.read(name, Experiment.csv), media_type="text/csv")

    @app.post(f"{_ONE}/arms", status_code=201)
    async def add_arm(name: str, body: schemas.NewArm) -> dict[str, Any]:
        """Add an arm, or bring back a removed one. Gives the report."""
        await queue.write(name, lambda e: e.add_arm(body.arm))
        return await report(name)

    @app.patch(f"{_ONE}/arms/{{arm:path}}")
    async def pause_or_resume_arm(name: str, arm: str, body: schemas.ArmStatus) -> dict[str, Any]:
        """Gives the report."""
        change = Experiment.pause_arm if body.status == "paused" else Experiment.resume_arm
        await queue.write(name, lambda e: change(e, arm))
        return await report(name)

    @app.delete(f"{_ONE}/arms/{{arm:path}}")
    async def remove_arm(name: str, arm: str) -> dict[str, Any]:
        """Gives the report."""
        await queue.write(name, lambda e: e.remove_arm(arm))
        return await report(name)
