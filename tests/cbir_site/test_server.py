"""The web server, with real sockets."""

import os
import re
import socket
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from pathlib import Path

import pytest

from tests.support.processes import PATIENCE, wait_until
from tests.support.sites import Site, Visitor, scan

GB = 2**30
LARGE = 8 * 2**20
pytestmark = pytest.mark.skipif(not Path("/proc").exists(), reason="These tests read /proc.")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """It has one thread, and 256 file descriptors."""
    folder = tmp_path_factory.mktemp("site")
    (folder / "tmp").mkdir()
    site = Site(folder, {"TMPDIR": str(folder / "tmp")}).add_users()
    site.program = ["sh", "-c", 'ulimit -n 256 && exec "$@"', "sh", *site.program]
    server = site.serve("--threads", 1)
    server.temporary = folder / "tmp"
    yield server
    status = server.stop()
    site.close()
    assert (status, "Traceback" in server.output) == (0, False)


def begin(server, path, length, visitor=None):
    """Send a request's headers, and nothing of its body."""
    connection = HTTPConnection(server.url.removeprefix("http://"), timeout=PATIENCE)
    connection.putrequest("POST", path)
    connection.putheader("Content-Type", "multipart/form-data; boundary=b")
    connection.putheader("Content-Length", length)
    cookies = dict(visitor.session.cookies) if visitor else {"csrftoken": "a" * 32}
    connection.putheader("Cookie", "; ".join(map("=".join, cookies.items())))
    connection.putheader("X-CSRFToken", cookies["csrftoken"])
    connection.endheaders()
    return closing(connection)


def spooled(server):
    files = Path(f"/proc/{server.popen.pid}/fd").iterdir()
    return [file for file in files if os.path.realpath(file).startswith(str(server.temporary))]


@pytest.mark.parametrize(
    ("user", "path", "length", "status"),
    [
        (None, "/search/upload/", GB, 302),
        (None, "/accounts/sign-in/", GB, 302),
        (None, "/api/uploads", GB, 401),
        ("student", "/transfer/import/", GB, 403),
        ("staff", "/search/upload/", 5 * GB, 413),
    ],
)
def test_a_request_is_refused_before_its_body_is_sent(server, user, path, length, status):
    with begin(server, path, length, user and Visitor(server, user)) as connection:
        assert connection.getresponse().status == status


def test_a_stalled_upload_is_one_nameless_file_and_holds_up_no_page(server):
    staff = Visitor(server, "staff")
    with (
        begin(server, "/search/upload/", 2 * LARGE, staff) as upload,
        begin(server, "/search/upload/", 1000, staff),
    ):
        upload.send(b'--b\r\nContent-Disposition: form-data; name="image"; filename="a"\r\n\r\n')
        upload.send(bytes(LARGE))
        wait_until(
            lambda: any(file.stat().st_size > LARGE / 2 for file in spooled(server)), "it is in"
        )
        assert (len(spooled(server)), list(server.temporary.iterdir())) == (1, [])
        assert staff.get("/accounts/tokens/").ok
    wait_until(lambda: not spooled(server), "what arrived is gone")


@pytest.mark.parametrize("padding", [0, LARGE])
def test_a_body_may_come_in_chunks(server, padding):
    staff = Visitor(server, "staff")
    page = staff.post("/accounts/tokens/", {"name": padding}).text
    token = re.search(r"lookalike_[\w-]{40,}", page)[0]
    head = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.png"\r\n\r\n'
    answer = staff.session.post(
        f"{server.url}/api/search",
        iter([head, scan(0), bytes(padding) + b"\r\n--b--\r\n"]),
        headers={
            "Authorization": f"Bearer {token}",
            "Content-Type": "multipart/form-data; boundary=b",
        },
    )
    assert answer.status_code == 200, answer.text


def test_idle_connections_make_way(server):
    address = ("127.0.0.1", int(server.url.rpartition(":")[2]))
    with ExitStack() as held:
        for _ in range(400):
            held.enter_context(socket.create_connection(address))
        assert "accepted" in Visitor(server, "staff").upload(scan(1))
    assert "Too many open files" not in server.output


def test_headers_without_end_are_refused(server):
    address = ("127.0.0.1", int(server.url.rpartition(":")[2]))
    with socket.create_connection(address, PATIENCE) as connection:
        connection.sendall(b"GET / HTTP/1.1\r\nX: ".ljust(256 * 1024 + 1, b"x"))
        assert b"too large" in connection.makefile("rb").read()
