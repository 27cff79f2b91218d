"""Running the model."""

import os
import threading
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from filelock import FileLock

from retrieval.engine.cores import usable_cores
from retrieval.engine.embedding import model
from retrieval.engine.embedding.model import PATCH
from retrieval.engine.errors import Refusal
from retrieval.engine.types import Floats, Pixels

#: Patches along the side of a whole image, and of a close-up of a lesion.
WHOLE, CLOSE = 16, 12
GRIDS = (WHOLE, CLOSE)
#: Raise it when the graph changes.
_GRAPH_REVISION = 1

_lock = threading.Lock()


def square(picture: Pixels, grid: int) -> Pixels:
    """Stretch a picture to the size that the model takes."""
    side = grid * PATCH
    # INTER_AREA repeats pixels where it has to enlarge, and the model would see the blocks.
    method = cv2.INTER_AREA if min(picture.shape[:2]) > side else cv2.INTER_CUBIC
    if method == cv2.INTER_CUBIC and max(picture.shape[:2]) > side:
        narrowed = (min(picture.shape[1], side), min(picture.shape[0], side))
        picture = np.asarray(cv2.resize(picture, narrowed, interpolation=cv2.INTER_AREA))
    return np.asarray(cv2.resize(picture, (side, side), interpolation=method), np.uint8)


def inputs(pixels: Pixels) -> dict[str, Any]:
    grid = len(pixels) // PATCH
    rgb = cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB) if pixels.ndim == 2 else pixels
    patches = np.zeros((1, 1 + grid**2, 3 * PATCH**2), np.float32)
    patches[0, 1:] = rgb.reshape(grid, PATCH, grid, -1).swapaxes(1, 2).reshape(grid**2, -1)
    first = sum(1 + earlier**2 for earlier in GRIDS[: GRIDS.index(grid)])
    return {"patches": patches, "places": np.arange(first, first + 1 + grid**2)}


def tokens_of(pixels: Pixels) -> Floats:
    """Return (1 + patches, 2 × width) for a `square` picture: the class token, then row by row."""
    return np.asarray(session().run(None, inputs(pixels))[0][0], np.float32)


def session() -> Any:
    """Return this process's session. One that was made before a fork would hang."""
    if not model.is_at_hand():
        raise Refusal("The image model is not installed. Get it with `lookalike fetch_model`.")
    with _lock:
        return _session(model.folder(), os.getpid())


@lru_cache(maxsize=2)
def _session(folder: Path, process: int) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # on Windows, where the variable is not enough
    options = onnxruntime.SessionOptions()
    threads = os.environ.get("OMP_NUM_THREADS", "")
    # Left to itself, it pins a thread to each of the machine's cores, allowed or not.
    options.intra_op_num_threads = (threads.isdecimal() and int(threads)) or _threads()
    # Idle threads would otherwise spin on, and slow the scan that follows each pass.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(_graph(folder), options, ["CPUExecutionProvider"])


def _threads() -> int:
    """Return 0, which means one for each physical core, only if every core may be used."""
    return 0 if usable_cores() == os.cpu_count() else usable_cores()


def _graph(folder: Path) -> Path | bytes:
    path = model.cache_folder() / f"{model.identity()}-{_GRAPH_REVISION}.onnx"
    if path.exists():
        return path
    from retrieval.engine.embedding import graph

    built = graph.build(folder, GRIDS)
    try:
        with FileLock(path.with_suffix(".lock")):
            path.with_suffix(".part").write_bytes(built)
            path.with_suffix(".part").replace(path)
    except OSError:  # a service account may have no home to write in
        return built
    return path
