"""The small networks that ship with the package. scripts/text_finder trains them."""

from functools import cache
from pathlib import Path
from typing import Any, cast

from retrieval.engine.types import Floats


def run(name: str, image: Floats) -> Floats:
    """Return a network's (channels, rows, columns) for one grey image."""
    (output,) = _session(name).run(None, {"image": image[None, None]})
    return cast(Floats, output[0])


@cache
def _session(name: str) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # with no thread pool, the session survives a fork
    options.enable_cpu_mem_arena = False  # or the largest image's memory would be kept for good
    return onnxruntime.InferenceSession(Path(__file__).with_name(f"{name}.onnx"), options)
