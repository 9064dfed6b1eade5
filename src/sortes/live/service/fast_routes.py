"""A short way to the endpoints that take a body: FastAPI's own costs four times a decision."""

from collections.abc import Iterable
from typing import Any, get_type_hints

from fastapi import FastAPI
from fastapi.routing import APIRoute
from pydantic import ValidationError
from pydantic_core import to_json
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from sortes.core.errors import InputError, SortesError
from sortes.live.service.errors import MAX_BODY, TooLargeError, refusal


class Express:
    """Calls such an endpoint with its path parameters, headers and `body`, a Pydantic model.

    FastAPI documents these endpoints, and serves all the others.
    """

    def __init__(self, app: FastAPI) -> None:
        self._app = app
        self._routes = [
            (route, route.methods or (), get_type_hints(route.endpoint)["body"])
            for route in app.routes
            if isinstance(route, APIRoute) and route.body_field
        ]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        for route, methods, model in self._routes:
            if scope.get("method") in methods and (path := route.path_regex.match(scope["path"])):
                scope["route"] = route
                try:
                    body = _parse(model, await _read(receive))
                    headers = _headers(route, scope["headers"])
                    result = await route.endpoint(body=body, **path.groupdict(), **headers)
                except SortesError as error:
                    answer = refusal(error)
                else:
                    status = route.status_code or 200
                    answer = Response(to_json(result), status, media_type="application/json")
                return await answer(scope, receive, send)
        return await self._app(scope, receive, send)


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
        index = ".".join(map(str, problem["loc"])) or "the body"
        raise InputError(f"{index:.200}: {problem['msg']}") from None


def _headers(route: APIRoute, given: Iterable[tuple[bytes, bytes]]) -> dict[str, str]:
    return {
        field.name: value.decode("latin-1")
        for field in route.dependant.header_params
        for name, value in given
        if name.decode("latin-1") == field.alias
    }
