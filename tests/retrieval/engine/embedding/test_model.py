import json
import shutil

import huggingface_hub
import numpy as np
import onnxruntime
import pytest
from safetensors.numpy import load_file
from scipy.special import erf, expit, softmax

from retrieval.engine import descriptors, embedding
from retrieval.engine.embedding import graph, model, runtime
from retrieval.engine.errors import Refusal
from tests.support.model import write_model

PIXELS = np.random.default_rng(0).integers(0, 256, (112, 112, 3), np.uint8)


def plain_tokens(folder, pixels):
    """DINOv2 as its paper has it, at the size that the positions were learned for."""
    weights, config = load_file(folder / model.WEIGHTS), (folder / model.CONFIG).read_text()

    def linear(x, name):
        matrix = weights[f"{name}.weight"]
        return x @ matrix.reshape(len(matrix), -1).T + weights[f"{name}.bias"]

    def norm(x):
        return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-6)

    scaled = (pixels / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    patches = scaled.reshape(8, 14, 8, 14, 3).transpose(0, 2, 4, 1, 3).reshape(64, -1)
    x = linear(patches, "embeddings.patch_embeddings.projection")
    x = np.vstack([weights["embeddings.cls_token"][0], x])
    x, states = x + weights["embeddings.position_embeddings"][0], []
    for layer in (f"encoder.layer.{number}" for number in range(3)):
        q, k, v = (
            np.stack(np.hsplit(linear(norm(x), f"{layer}.attention.attention.{part}"), 2))
            for part in ("query", "key", "value")
        )
        attended = np.hstack(softmax(q @ k.swapaxes(1, 2) / 24**0.5, axis=-1) @ v)
        x = x + 0.5 * linear(attended, f"{layer}.attention.output.dense")
        if json.loads(config)["use_swiglu_ffn"]:
            gate, value = np.hsplit(linear(norm(x), f"{layer}.mlp.weights_in"), 2)
            x = x + 0.5 * linear(gate * expit(gate) * value, f"{layer}.mlp.weights_out")
        else:
            hidden = linear(norm(x), f"{layer}.mlp.fc1")
            x = x + 0.5 * linear(hidden * (1 + erf(hidden / 2**0.5)) / 2, f"{layer}.mlp.fc2")
        states.append(norm(x))
    return np.hstack(states[1:])


@pytest.mark.parametrize("swiglu", [False, True])
@pytest.mark.parametrize(("quantised", "tolerance"), [(False, 1e-4), (True, 0.1)])
def test_the_graph_computes_the_model(tmp_path, monkeypatch, swiglu, quantised, tolerance):
    folder = write_model(tmp_path, swiglu=swiglu)
    monkeypatch.setattr(runtime, "GRIDS", (3, 8))
    session = onnxruntime.InferenceSession(graph.build(folder, (3, 8), quantised=quantised))
    tokens = session.run(None, runtime.inputs(PIXELS))[0][0]
    np.testing.assert_allclose(tokens, plain_tokens(folder, PIXELS), atol=tolerance)


def test_the_version_follows_the_weights_and_not_their_place(tiny_model, tmp_path, monkeypatch):
    def version_in(folder):
        monkeypatch.setenv("LOOKALIKE_MODEL", str(folder))
        return descriptors.get("embedding").version

    copy = shutil.copytree(tiny_model, tmp_path / "copy")
    other = write_model(tmp_path / "other", seed=1)
    assert version_in(tiny_model) == version_in(copy) != version_in(other)


def test_a_model_is_downloaded_once(tiny_model, tmp_path, monkeypatch):
    asked = []

    def download(name, file, revision, local_dir):
        asked.append((name, revision))
        local_dir.mkdir(parents=True, exist_ok=True)
        shutil.copy(tiny_model / file, local_dir)

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    monkeypatch.setattr(model, "cache_folder", lambda: tmp_path)
    monkeypatch.setenv("LOOKALIKE_MODEL", "facebook/dinov2-base")
    assert not embedding.is_at_hand()
    assert embedding.fetch() == embedding.fetch()
    assert embedding.is_at_hand()
    assert asked == [("facebook/dinov2-base", None)] * 2
    monkeypatch.delenv("LOOKALIKE_MODEL")
    embedding.fetch()
    assert asked[-1] == (model.DEFAULT, "ed25f3a31f01632728cabb09d1542f84ab7b0056")


def test_a_failed_download_says_what_to_do(tmp_path, monkeypatch):
    def offline(*_, **__):
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", offline)
    monkeypatch.setattr(model, "cache_folder", lambda: tmp_path)
    monkeypatch.delenv("LOOKALIKE_MODEL", raising=False)
    with pytest.raises(Refusal, match="name that in LOOKALIKE_MODEL"):
        embedding.fetch()


def test_a_folder_without_a_model_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("LOOKALIKE_MODEL", str(tmp_path))
    with pytest.raises(Refusal, match=r"lacks config\.json"):
        embedding.fetch()
    with pytest.raises(Refusal, match="not installed"):
        embedding.view_of(PIXELS)


@pytest.mark.parametrize("file", [model.CONFIG, model.WEIGHTS])
def test_a_damaged_model_is_refused(tmp_path, file):
    path = write_model(tmp_path) / file
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(Refusal, match="whole DINOv2 model"):
        graph.build(tmp_path, runtime.GRIDS)


def test_it_runs_where_the_cache_cannot_be_written(tmp_path, monkeypatch):
    folder = write_model(tmp_path)
    monkeypatch.setenv("LOOKALIKE_MODEL", str(folder))
    monkeypatch.setattr(model, "cache_folder", lambda: folder / model.CONFIG / "cache")
    assert embedding.view_of(PIXELS).levels.shape == (16, 16, 96)
