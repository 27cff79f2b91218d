import asyncio
import itertools

from django.http import HttpResponse, StreamingHttpResponse

from cbir_site.server.bridge import Bridge

SCOPE = {
    "method": "GET", "raw_path": b"/caf%C3%A9", "query_string": b"", "http_version": "1.1",
    "scheme": "http", "server": ("127.0.0.1", 80), "client": ("127.0.0.1", 1), "headers": [],
}  # fmt: skip


def exchange(view, *, headers=(), leave_after=None):
    """Return the chunks that a client gets, which leaves after so many of them."""
    chunks = []

    def application(environ, start_response):
        start_response("200 OK", [])
        return view(environ)

    async def run():
        arriving = asyncio.Queue()
        arriving.put_nowait({"type": "http.request"})

        async def send(message):
            if message.get("body"):
                chunks.append(message["body"])
            if len(chunks) == leave_after:
                arriving.put_nowait({"type": "http.disconnect"})

        await Bridge(application, 1)(SCOPE | {"headers": headers}, arriving.get, send)

    asyncio.run(run())
    return chunks


def test_a_stream_goes_out_step_by_step_and_ends_when_its_reader_leaves(db):
    ended = []

    def steps():
        try:
            yield from map(str, itertools.count())
        finally:
            ended.append(True)

    chunks = exchange(lambda _: StreamingHttpResponse(steps()), leave_after=3)
    assert (chunks[:3], ended) == ([b"0", b"1", b"2"], [True])


def test_a_header_with_underscores_cannot_pass_for_the_proxys(db):
    seen = {}
    headers = [(b"x_forwarded_proto", b"https"), (b"cookie", b"a=1"), (b"cookie", b"b=2")]
    exchange(lambda environ: seen.update(environ) or HttpResponse(), headers=headers)
    assert "HTTP_X_FORWARDED_PROTO" not in seen
    assert (seen["HTTP_COOKIE"], seen["PATH_INFO"].encode("latin-1")) == (
        "a=1; b=2",
        "/café".encode(),
    )
