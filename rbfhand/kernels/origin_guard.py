"""Refusing other sites' pages on a websockets server that a library has started with no such check.

viser has no option for it and hands out only its event loop, so this finds the server and sets its own hook.
"""

import asyncio
import gc
import re
from http import HTTPStatus
from typing import Any

from websockets.asyncio.server import Server, ServerConnection
from websockets.http11 import Request


def admit_only(origins: re.Pattern[str], loop: asyncio.AbstractEventLoop) -> None:
    """Guard the one server on a running loop, and drop whoever has connected so far."""
    (server,) = (each for each in gc.get_objects() if type(each) is Server and each.get_loop() is loop)
    asyncio.run_coroutine_threadsafe(_guard(server, origins), loop).result()


async def _guard(server: Server, origins: re.Pattern[str]) -> None:
    serve_files: Any = server.process_request

    def checked(connection: ServerConnection, request: Request) -> Any:
        if "Upgrade" in request.headers and not origins.fullmatch(" ".join(request.headers.get_all("Origin"))):
            return connection.respond(HTTPStatus.FORBIDDEN, "Only this computer's pages may connect.\n")
        return serve_files(connection, request)

    server.process_request = checked
    for connection in list(server.handlers):
        connection.transport.abort()
