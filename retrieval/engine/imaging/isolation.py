"""Run native decoders in helper processes, so that a crash or a hang costs one file.

Helpers are plain subprocesses, because Celery's workers are daemonic and may not use
multiprocessing. They last until their parent closes the pipe.
"""

import atexit
import io
import json
import os
import shutil
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import IO, Any
from weakref import ref

import numpy as np

from retrieval.engine.cores import usable_cores
from retrieval.engine.imaging.packing import Samples

SECONDS_FOR_A_FRAME = 120
# Run as a script, without its folder on the path, so that it loads nothing but decoders.
COMMAND = [sys.executable, "-P", str(Path(__file__).with_name("decoder_process.py"))]
_HELPERS_IN_A_POOL = min(4, usable_cores())


class DecoderFailed(Exception):
    pass


class _Helper:
    def __init__(self) -> None:
        pipe = subprocess.PIPE
        # Helpers do no algebra, and OpenBLAS would start a thread for each core.
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        self._process = subprocess.Popen(
            COMMAND, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=environment
        )
        self._kept: ref[IO[bytes]] | None = None

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def holds(self, file: IO[bytes]) -> bool:
        return self._kept is not None and self._kept() is file

    def ask(self, request: dict[str, Any], file: IO[bytes]) -> Samples | None:
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        size = 0 if self.holds(file) else file.seek(0, io.SEEK_END)
        self._kept = ref(file) if request["keep"] else None
        watchdog = threading.Timer(SECONDS_FOR_A_FRAME, self._process.kill)
        watchdog.daemon = True
        watchdog.start()
        try:
            requests.write(json.dumps(request | {"bytes": size}).encode() + b"\n")
            if size:
                file.seek(0)
                shutil.copyfileobj(file, requests)
            requests.flush()
            if (reply := json.loads(replies.readline())) is None:
                return None
            return np.frombuffer(replies.read(reply["bytes"]), reply["type"]).reshape(
                reply["shape"]
            )
        finally:
            watchdog.cancel()

    def stop(self) -> None:
        self._process.kill()
        with suppress(OSError), self._process:  # closes its pipes and waits
            pass


class Pool:
    def __init__(self) -> None:
        self._reset()
        atexit.register(self.stop)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._reset)  # those are the parent's pipes

    def _reset(self) -> None:
        self._idle: list[_Helper] = []
        self._choosing = threading.Lock()
        self._slots = threading.BoundedSemaphore(_HELPERS_IN_A_POOL)

    def run(self, task: str, file: IO[bytes], *, keep: bool = False, **arguments: Any) -> Samples:
        """Run a function of `decoder_process` on a file. `keep` saves sending it the next time."""
        with self._slots:
            helper = self._take(file)
            try:
                pixels = helper.ask({"task": task, "arguments": arguments, "keep": keep}, file)
            except (OSError, ValueError):
                helper.stop()
                raise DecoderFailed from None
            with self._choosing:
                self._idle.append(helper)
        if pixels is None:
            raise DecoderFailed
        return pixels

    def stop(self) -> None:
        while self._idle:
            self._idle.pop().stop()

    def _take(self, file: IO[bytes]) -> _Helper:
        with self._choosing:
            self._idle.sort(key=lambda helper: helper.holds(file))
            while self._idle:
                if (helper := self._idle.pop()).alive:
                    return helper
                helper.stop()
        return _Helper()


# Apart, so that a search by a picture never waits behind someone's JPEG 2000 series.
DICOM, PICTURES = Pool(), Pool()
