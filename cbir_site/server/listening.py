"""Holding connections, without ever running out of file descriptors."""

import asyncio
import socket
import sys
from contextlib import suppress
from typing import Any, ClassVar

import uvicorn
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from cbir_site.server.bridge import Bridge

_MOST_DESCRIPTORS = 10_240  # macOS allows no more
_MOST_HEADER_BYTES = 256 * 1024
_BACKLOG = 2048
#: asyncio accepts as many connections at once as its backlog, before any can be turned away. So it
#: is given a short one, which is then lengthened. Windows cannot do that, and has no need to.
_ACCEPTED_AT_ONCE = _BACKLOG if sys.platform == "win32" else 8


def bind(host: str, port: int) -> list[socket.socket]:
    """Listen on each address that the host's name stands for."""
    found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE)
    addresses = {(address[:2], family) for family, _, _, _, address in found}
    sockets = [socket.create_server(address, family=family) for address, family in addresses]
    for each in sockets:  # connections inherit it; without it a second write waits 40 ms
        each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return sockets


def serve(wsgi: Any, sockets: list[socket.socket], *, threads: int, proxy: str | None) -> None:
    """Serve until a signal comes, and then raise that signal again."""
    _Connection.limit = _raise_descriptor_limit() // 2  # the rest are for files and databases
    config = uvicorn.Config(
        Bridge(wsgi, threads),
        interface="asgi3",
        http=_Connection,
        ws="none",
        loop="asyncio",
        lifespan="off",
        workers=1,
        backlog=_ACCEPTED_AT_ONCE,
        proxy_headers=bool(proxy),
        forwarded_allow_ips=proxy,
        server_header=False,
        access_log=False,
        log_config=None,
        timeout_keep_alive=120,
        timeout_graceful_shutdown=5,
    )
    _Server(config).run(sockets)


def _raise_descriptor_limit() -> int:
    if sys.platform == "win32":
        return _MOST_DESCRIPTORS
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _MOST_DESCRIPTORS if hard == resource.RLIM_INFINITY else min(hard, _MOST_DESCRIPTORS)
    if 0 <= soft < wanted:
        with suppress(OSError, ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
            soft = wanted
    return soft if soft > 0 else _MOST_DESCRIPTORS


class _Server(uvicorn.Server):
    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        for each in sockets or ():
            each.listen(_BACKLOG)


class _Connection(HttpToolsProtocol):
    """Past the limit, a newcomer takes the place of the oldest connection that is idle."""

    limit: ClassVar[int]
    by_age: ClassVar[dict["_Connection", None]] = {}
    #: What has arrived since the last header block or piece of a body. The parser has no limit.
    unparsed = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.by_age[self] = None
        if len(self.by_age) > self.limit:
            idle = next(each for each in self.by_age if each.is_idle())
            del self.by_age[idle]
            idle.transport.abort()

    def connection_lost(self, exc: Exception | None) -> None:
        self.by_age.pop(self, None)
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self.unparsed += len(data)
        super().data_received(data)
        if self.unparsed > _MOST_HEADER_BYTES and not self.transport.is_closing():
            self.send_400_response("The request's headers are too large.")

    def on_headers_complete(self) -> None:
        self.unparsed = 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self.unparsed = 0
        super().on_body(body)

    def is_idle(self) -> bool:
        is_answered = not self.cycle or self.cycle.response_complete
        return is_answered and not self.transport.get_write_buffer_size()
