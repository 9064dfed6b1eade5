"""A short way to the endpoints that take a body: FastAPI's own costs four times a decision."""

from collections import defaultdict
from collections.abc import Awaitable, Callable
from typing import Any, get_type_hints

from fastapi import FastAPI
from pydantic import ValidationError
from pydantic_core import to_json
from starlette.routing import Match, Route
from starlette.types import Receive, Scope, Send

from sortes.core.errors import InputError, SortesError
from sortes.live.service.errors import MAX_BODY, TooLargeError, refusal

Endpoint = Callable[..., Awaitable[Any]]


class FastRoutes:
    """Starlette routes in front of `api`, which documents them and serves all the others."""

    def __init__(self, api: FastAPI) -> None:
        self.api = api
        self._by_method: dict[str, list[Route]] = defaultdict(list)

    def add(
        self, method: str, path: str, status_code: int = 200, **documentation: Any
    ) -> Callable[[Endpoint], Endpoint]:
        """For an endpoint that takes its path's parameters and `body`, a Pydantic model.

        It may also take `idempotency_key`, the header.
        """

        def add_endpoint(endpoint: Endpoint) -> Endpoint:
            self.api.add_api_route(
                path, endpoint, methods=[method], status_code=status_code, **documentation
            )
            handler = _Handler(endpoint, status_code)
            self._by_method[method].append(Route(path, handler, name=endpoint.__name__))
            return endpoint

        return add_endpoint

    def find(self, scope: Scope) -> Route | None:
        """The route for a request, whose path parameters are then in `scope`."""
        for route in self._by_method.get(scope.get("method", ""), ()):
            match, found = route.matches(scope)
            if match is Match.FULL:
                scope.update(found, route=route)
                return route
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        route = self.find(scope)
        await (self.api if route is None else route.app)(scope, receive, send)


class _Handler:
    def __init__(self, endpoint: Endpoint, status_code: int) -> None:
        parameters = get_type_hints(endpoint)
        self._endpoint, self._status_code = endpoint, status_code
        self._model, self._takes_key = parameters["body"], "idempotency_key" in parameters

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        arguments = scope["path_params"]
        if self._takes_key:
            for name, value in scope["headers"]:
                if name == b"idempotency-key":
                    arguments["idempotency_key"] = value.decode("latin-1")
        try:
            body = _parse(self._model, await _read(receive))
            result = await self._endpoint(body=body, **arguments)
        except SortesError as error:
            return await refusal(error, scope)(scope, receive, send)
        text = to_json(result)
        headers = [(b"content-length", b"%d" % len(text)), (b"content-type", b"application/json")]
        await send({"type": "http.response.start", "status": self._status_code, "headers": headers})
        return await send({"type": "http.response.body", "body": text})


async def _read(receive: Receive) -> bytearray:
    body, more = bytearray(), True
    while more:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise InputError("the request was cut short")
        body += message.get("body", b"")
        more = message.get("more_body", False)
        if len(body) > MAX_BODY:
            raise TooLargeError(f"a request's body may have at most {MAX_BODY:,} bytes")
    return body


def _parse(model: Any, body: bytearray) -> Any:
    try:
        return model.model_validate_json(body or b"{}")
    except ValidationError as error:
        problem = error.errors()[0]
        field = ".".join(map(str, problem["loc"])) or "the body"
        raise InputError(f"{field:.200}: {problem['msg']}") from None
