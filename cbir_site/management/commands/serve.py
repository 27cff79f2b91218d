import os
import signal
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core import checks
from django.core.management import CommandParser
from django.db import connection
from django.urls import get_resolver

from cbir_site.accounts.first import first_passwords
from cbir_site.commands import LookalikeCommand
from cbir_site.database import setup_lock
from cbir_site.server import listening
from cbir_site.wsgi import application
from retrieval.engine.errors import Refusal
from retrieval.index import indexing
from retrieval.models import Case, Erasure
from retrieval.operations.checks import ADVICE
from retrieval.search.warm import warm_up
from retrieval.work import leases, worker

_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_WORKER_GRACE_SECONDS = 2


class Command(LookalikeCommand):
    help = "Serve the site. Without REDIS_URL, a thread in the server does the background work."

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("--host", default="127.0.0.1", help="the address to listen on")
        add("--port", type=int, default=8000)
        add("--threads", type=int, default=4, help="requests served at once")
        add("--proxy", metavar="ADDRESS", help="believe this proxy's X-Forwarded-For")
        add("--cases", type=Path, metavar="PATH", help="import and publish these while serving")
        add("--no-demo", action="store_true", help="leave a new archive empty")

    def handle(self, **options: Any) -> None:
        host, cases = options["host"], options["cases"]
        if cases and not cases.exists():
            raise Refusal(f"There is no file or folder {cases}.")
        if host not in _LOOPBACK and not settings.SITE_URL:
            raise Refusal("To serve other devices, set LOOKALIKE_URL to the address they will use.")
        for problem in checks.run_checks(tags=[ADVICE], databases=[connection.alias]):
            if problem.is_serious():
                raise Refusal(f"{problem.msg} {problem.hint}")
            self.stderr.write(f"{problem.msg} {problem.hint}", style_func=self.style.WARNING)
        if options["threads"] < 1:
            raise Refusal("The server needs at least one thread.")
        sockets = self.listen(host, options["port"])
        get_resolver().reverse_dict  # noqa: B018 - imports the pages before the first request
        self.announce(settings.SITE_URL or f"http://{host}:{options['port']}")

        is_new = not (Case.objects.exists() or Erasure.objects.exists())
        loading = []
        if cases:
            loading = ["import_cases", str(cases.resolve()), "--publish", "--verbosity=0"]
        elif is_new and not options["no_demo"]:
            loading = ["demo"]
        loader = _start_command(*loading, "--background") if loading else None
        connection.close()

        stop = threading.Event()
        working = threading.Thread(
            target=self.work, args=[stop], name=worker.THREAD_NAME, daemon=True
        )
        working.start()
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            with suppress(KeyboardInterrupt):
                listening.serve(
                    application, sockets, threads=options["threads"], proxy=options["proxy"]
                )
        finally:
            stop.set()
            if loader:
                loader.terminate()
            working.join(_WORKER_GRACE_SECONDS)
            leases.hand_back()
        if working.is_alive():  # an orderly exit would unload the model under it, and abort
            os._exit(0)

    def listen(self, host: str, port: int) -> list[socket.socket]:
        if not 0 < port < 2**16:
            raise Refusal("The port must be from 1 to 65535.")
        try:
            return listening.bind(host, port)
        except (OSError, ValueError) as fault:
            raise Refusal(f"Cannot listen on {host}:{port} ({fault}). Pick another port.") from None

    def announce(self, address: str) -> None:
        lines = [f"\nLookalike is at {address}/", f"Its data is in {settings.DATA_DIR}\n"]
        with setup_lock():  # several servers may start at once
            passwords = first_passwords()
        if passwords:
            lines.append("Sign in as one of these. Each is shown until its password is changed.")
            lines += [f"  {name:<8} {password}" for name, password in passwords.items()]
        self.stdout.write("\n".join([*lines, "\n"]))
        self.stdout.flush()

    def work(self, stop: threading.Event) -> None:
        try:
            indexing.prepare_default_methods()
            warm_up()
            indexing.request_missing()
        except Exception as fault:  # a slow first search is better than no worker
            worker.log_fault("The server could not warm up.", fault)
        if settings.REDIS_URL:
            connection.close()
        else:
            worker.work_until(stop)


def _start_command(*arguments: str) -> subprocess.Popen[bytes]:
    """Run it in a process of its own, where it does not compete with pages for the interpreter."""
    paths = [str(settings.PACKAGE_DIR.parent), os.environ.get("PYTHONPATH", "")]
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "cbir_site", *arguments],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, paths))},
        stdin=subprocess.DEVNULL,
    )
