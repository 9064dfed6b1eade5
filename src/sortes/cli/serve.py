"""`sortes serve`: the experiments of one database, over HTTP."""

from typing import Annotated

import typer

from sortes.cli.experiment import Database
from sortes.core.errors import import_extra


def command(
    database: Database,
    port: Annotated[int, typer.Option(help="0 takes a free one.")] = 8000,
    host: Annotated[str, typer.Option(help="Any but a loopback one needs a token.")] = "127.0.0.1",
    token: Annotated[
        str | None,
        typer.Option(
            envvar="SORTES_TOKEN",
            help="The secret that may do everything. Other users can see a command's arguments, "
            "so prefer the variable.",
        ),
    ] = None,
    client_token: Annotated[
        str | None,
        typer.Option(
            envvar="SORTES_CLIENT_TOKEN",
            help="A second secret, which may decide and reward, and nothing else.",
        ),
    ] = None,
) -> None:
    """Serve live experiments over HTTP, with a status page."""
    service = import_extra("sortes.live.service.app", "serve")
    service.serve(database, host, port, token, client_token)
