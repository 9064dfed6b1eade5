"""Errors as HTTP answers."""

import logging

from starlette.responses import JSONResponse, Response

from sortes.core.errors import InputError
from sortes.live.errors import ConflictError, NotFoundError

MAX_BODY = 2**20


class TooLargeError(InputError):
    """A body of more than MAX_BODY bytes."""


_STATUS: dict[type, int] = {NotFoundError: 404, ConflictError: 409, TooLargeError: 413}


def refusal(error: Exception) -> Response:
    if isinstance(error, InputError):
        return JSONResponse({"detail": str(error)}, _STATUS.get(type(error), 422))
    # The cause names paths and hosts, so it goes to the log alone.
    logging.getLogger("sortes.serve").error("%s", error)
    detail = "the database failed, and the server's log says why; it is safe to retry"
    return JSONResponse({"detail": detail}, 503, {"Retry-After": "1"})
