"""Errors as HTTP answers."""

import logging

from starlette.responses import JSONResponse, Response
from starlette.types import Scope

from sortes.core.errors import InputError
from sortes.live.errors import ConflictError, NoExperimentError, NotFoundError
from sortes.live.service.auth import IS_CLIENT

MAX_BODY = 2**20
log = logging.getLogger("sortes.serve")


class TooLargeError(InputError):
    """A body of more than MAX_BODY bytes."""


_STATUS = {NotFoundError: 404, ConflictError: 409, TooLargeError: 413, InputError: 422}


def refusal(error: Exception, scope: Scope) -> Response:
    if isinstance(error, NoExperimentError) and scope.get(IS_CLIENT):
        # The usual message names the other experiments.
        return JSONResponse({"detail": "there is no experiment of that name"}, 404)
    for kind, status in _STATUS.items():
        if isinstance(error, kind):
            return JSONResponse({"detail": str(error)}, status)
    # The cause names paths and hosts, so it goes to the log alone.
    log.error("%s", error)
    detail = "the database failed, and the server's log says why; it is safe to retry"
    return JSONResponse({"detail": detail}, 503, {"Retry-After": "1"})
