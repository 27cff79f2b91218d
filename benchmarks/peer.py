"""The peers: all of DINOv2 with a FAISS index, each set up as a competent user would.

python -m benchmarks.peer serve PEER MODEL PORT SIZE    answers an uploaded image with ten ids
python -m benchmarks.peer embed PEER MODEL FOLDER       indexes a folder's images in batches

PEER is `onnx` or `pytorch`.
"""

import io
import json
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import IO, Any
from wsgiref.simple_server import WSGIRequestHandler, make_server

import faiss
import numpy as np
from PIL import Image

SIDE, BATCH, WIDTH = 224, 16, 384
NAMES = {"onnx": "int8 ONNX, 8-bit FAISS", "pytorch": "PyTorch, flat FAISS"}

os.environ["ORT_DISABLE_TELEMETRY"] = "1"


def normalised(rgb: Any) -> Any:
    """Return (3, height, width) float32, as the model was trained."""
    mean, deviation = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32) * 255
    return ((np.asarray(rgb) - mean) / deviation).transpose(2, 0, 1)


def pretrained(folder: Path) -> Any:
    import transformers

    return transformers.AutoModel.from_pretrained(folder).eval()


def quantised(folder: Path) -> Path:
    """Export the model and put it through `quantize_dynamic`, once. Do this before timing."""
    if not (path := folder.with_name(f"{folder.name}-peer.onnx")).exists():
        import torch
        from onnxruntime.quantization import QuantType, quantize_dynamic

        exported = path.with_suffix(".float32")
        torch.onnx.export(
            pretrained(folder),
            (torch.zeros(1, 3, SIDE, SIDE),),
            exported,
            input_names=["pixels"],
            output_names=["tokens", "pooled"],
            dynamic_axes={"pixels": {0: "batch"}},
            dynamo=False,
        )
        # The patch projection stays in float32: an integer convolution is slower.
        quantize_dynamic(exported, path, ["MatMul"], weight_type=QuantType.QInt8)
        exported.unlink()
    return path


def embedder(peer: str, folder: Path) -> Callable[[Any], Any]:
    """Return a function from (N, 3, SIDE, SIDE) to N vectors of unit length."""
    if peer == "onnx":
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.force_spinning_stop", "1")  # as ours does
        session = onnxruntime.InferenceSession(quantised(folder), options)
        return lambda batch: _unit(session.run(["pooled"], {"pixels": batch})[0])

    import torch

    model = torch.inference_mode()(pretrained(folder))
    return lambda batch: _unit(model(torch.from_numpy(batch)).pooler_output.numpy())


def index_of(peer: str, vectors: Any) -> Any:
    index = faiss.index_factory(
        WIDTH, "SQ8" if peer == "onnx" else "Flat", faiss.METRIC_INNER_PRODUCT
    )
    index.train(vectors)
    index.add(vectors)
    return index


def _unit(vectors: Any) -> Any:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _batch(files: Sequence[Path | IO[bytes]]) -> Any:
    pictures = (Image.open(file).convert("RGB").resize((SIDE, SIDE)) for file in files)
    return np.stack([normalised(picture) for picture in pictures])


class _Quiet(WSGIRequestHandler):
    def log_message(self, *_: Any) -> None:
        pass


def main(action: str, peer: str, folder: str, *arguments: str) -> None:
    embed = embedder(peer, Path(folder))
    if action == "embed":
        files = sorted(path for path in Path(arguments[0]).rglob("*") if path.is_file())
        starts = range(0, len(files), BATCH)
        index_of(peer, np.vstack([embed(_batch(files[at : at + BATCH])) for at in starts]))
        return

    def application(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        body = environ["wsgi.input"].read(int(environ.get("CONTENT_LENGTH") or 0))
        ids = index.search(embed(_batch([io.BytesIO(body)])), 10)[1].tolist() if body else []
        start_response("200 OK", [("Content-Type", "application/json")])
        return [json.dumps(ids).encode()]

    port, size = map(int, arguments)
    index = index_of(peer, _unit(np.random.default_rng(0).standard_normal((size, WIDTH), "f4")))
    make_server("127.0.0.1", port, application, handler_class=_Quiet).serve_forever()


if __name__ == "__main__":
    main(*sys.argv[1:])
