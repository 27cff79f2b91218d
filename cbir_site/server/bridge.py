"""Running Django's WSGI application under an ASGI server.

Django's own ASGI handler, like asgiref's adapter, spools a whole body to disk before anyone has
asked who sent it. Here a small body is gathered without a thread, so a slow phone holds up nobody.
A large one is read from the socket only as Django asks for it, by threads that serve no pages.
"""

import asyncio
import sys
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import closing, suppress
from typing import Any, TypeVar
from urllib.parse import unquote_to_bytes

from django.conf import settings
from django.core.exceptions import BadRequest

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
T = TypeVar("T")

#: A client that neither sends nor reads for this long has gone.
PATIENCE_SECONDS = 60
_READ_AHEAD_BYTES = 2**20  # spares a switch of threads for each block that Django reads
_UPLOADS_FOR_EACH_THREAD = 3  # they spend most of their time waiting for the network


class ClientGone(BadRequest):
    """Django answers it without logging a fault."""


class Bridge:
    def __init__(self, wsgi: Callable[..., Any], threads: int) -> None:
        self.wsgi = wsgi
        self.pages = ThreadPoolExecutor(threads, "page")
        self.uploads = ThreadPoolExecutor(threads * _UPLOADS_FOR_EACH_THREAD, "upload")

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        client, environ = _Client(receive, send), _environ(scope)
        is_chunked = environ.pop("HTTP_TRANSFER_ENCODING", None)
        with suppress(ClientGone), closing(client):
            if is_chunked or int(environ.get("CONTENT_LENGTH", 0)) <= settings.SMALL_BODY_BYTES:
                await client.gather(settings.SMALL_BODY_BYTES + 1)
            if is_chunked:  # Django reads no further than the length, and stops at the end anyway
                length = len(client.unread) if client.has_sent_all else settings.MAX_BODY_BYTES
                environ["CONTENT_LENGTH"] = str(length)
            environ["wsgi.input"] = client
            pool = self.pages if client.has_sent_all else self.uploads
            rest = await client.loop.run_in_executor(pool, self.run, environ, client)
            await client.write(rest, is_last=True)

    def run(self, environ: Message, client: "_Client") -> bytes:
        """Send a stream as it comes. Return any other answer whole, which frees the thread."""
        with closing(self.wsgi(environ, client.start_response)) as response:
            length = response.get("Content-Length")
            if not response.streaming or (length and int(length) <= settings.SMALL_BODY_BYTES):
                return b"".join(response)
            for chunk in response:
                client.wait_for(client.stream(chunk))
        return b""


class _Client:
    """One request's body and answer. Its coroutines run on the loop, and the rest in a thread."""

    def __init__(self, receive: Receive, send: Send) -> None:
        self.receive, self.send = receive, send
        self.loop = asyncio.get_running_loop()
        self.unread, self.has_sent_all = bytearray(), False
        self.head: Message | None = None
        self.departure: asyncio.Future[Message] | None = None

    async def gather(self, size: int) -> None:
        while len(self.unread) < size and not self.has_sent_all:
            message = await _patiently(self.receive())
            if message["type"] == "http.disconnect":
                raise ClientGone
            self.unread += message.get("body", b"")
            self.has_sent_all = not message.get("more_body")

    async def write(self, chunk: bytes, *, is_last: bool = False) -> None:
        if head := self.head:
            self.head = None
            await self.send(head)
        await _patiently(
            self.send({"type": "http.response.body", "body": chunk, "more_body": not is_last})
        )

    async def stream(self, chunk: bytes) -> None:
        """Closing the page stops the work behind a stream, such as an import."""
        if self.departure and self.departure.done():
            raise ClientGone
        if self.has_sent_all and not self.departure:
            self.departure = asyncio.ensure_future(self.receive())
        await self.write(chunk)

    def close(self) -> None:
        if self.departure:
            self.departure.cancel()

    def start_response(self, status: str, headers: list[tuple[str, str]]) -> None:
        encoded = [(name.encode(), value.strip().encode("latin-1")) for name, value in headers]
        self.head = {"type": "http.response.start", "status": int(status[:3]), "headers": encoded}

    def read(self, size: int = -1) -> bytes:
        size = size if size >= 0 else settings.MAX_BODY_BYTES
        if len(self.unread) < size and not self.has_sent_all:
            self.wait_for(self.gather(max(size, _READ_AHEAD_BYTES)))
        chunk = bytes(self.unread[:size])
        del self.unread[:size]
        return chunk

    def readline(self, size: int = -1) -> bytes:
        line = b""
        while len(line) != size and not line.endswith(b"\n") and (byte := self.read(1)):
            line += byte
        return line

    def wait_for(self, step: Coroutine[Any, Any, None]) -> None:
        try:
            asyncio.run_coroutine_threadsafe(step, self.loop).result()
        except (CancelledError, RuntimeError):  # the server is stopping
            step.close()
            raise ClientGone from None


async def _patiently(step: Awaitable[T]) -> T:
    try:
        async with asyncio.timeout(PATIENCE_SECONDS):
            return await step
    except TimeoutError:
        raise ClientGone from None


def _environ(scope: Message) -> Message:
    """Describe the request as PEP 3333 does."""
    environ = {
        "REQUEST_METHOD": scope["method"],
        "PATH_INFO": unquote_to_bytes(scope["raw_path"]).decode("latin-1"),
        "QUERY_STRING": scope["query_string"].decode("latin-1"),
        "SERVER_NAME": scope["server"][0],
        "SERVER_PORT": str(scope["server"][1]),
        "SERVER_PROTOCOL": f"HTTP/{scope['http_version']}",
        "REMOTE_ADDR": scope["client"][0] if scope["client"] else "",
        "wsgi.url_scheme": scope["scheme"],
        "wsgi.errors": sys.stderr,
    }
    for name, value in scope["headers"]:
        if b"_" in name:  # it could pass for a header that the proxy vouches for
            continue
        key = name.decode().upper().replace("-", "_")
        key = key if key in ("CONTENT_TYPE", "CONTENT_LENGTH") else f"HTTP_{key}"
        earlier = environ[key] + ("; " if key == "HTTP_COOKIE" else ",") if key in environ else ""
        environ[key] = earlier + value.decode("latin-1")
    return environ
