"""Which model is in use, where its files are, and getting them from the hub."""

import hashlib
import os
import re
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

from retrieval.engine.errors import Refusal

DEFAULT = "facebook/dinov2-small"
#: A commit, since a branch can come to hold other weights.
_DEFAULT_REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
OFF = "none"
CONFIG, WEIGHTS = "config.json", "model.safetensors"
PATCH = 14  # pixels along a side, in every size of the model

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_SAMPLES, _SAMPLE_BYTES = 64, 4096


def name() -> str:
    """Return a name on the hub, a folder or `none`."""
    return os.environ.get("LOOKALIKE_MODEL", "").strip() or DEFAULT


def is_off() -> bool:
    return name().lower() == OFF


def cache_folder() -> Path:
    return user_cache_path("lookalike", appauthor=False)


def folder() -> Path:
    if _is_on_hub():
        return cache_folder() / "models" / name().replace("/", "--")
    return Path(name()).expanduser()


def is_at_hand() -> bool:
    """Can images be embedded without the network?"""
    return not is_off() and (folder() / WEIGHTS).is_file() and (folder() / CONFIG).is_file()


def fetch() -> Path:
    """Download the model unless it is at hand, with a progress bar. Returns its folder."""
    if is_off():
        raise Refusal("The image model is switched off: LOOKALIKE_MODEL is none.")
    if is_at_hand():
        return folder()
    if not _is_on_hub():
        raise Refusal(f"LOOKALIKE_MODEL names {name()}, which lacks {CONFIG} or {WEIGHTS}.")
    from huggingface_hub import hf_hub_download

    revision = _DEFAULT_REVISION if name() == DEFAULT else None
    try:
        for file in (CONFIG, WEIGHTS):
            hf_hub_download(name(), file, revision=revision, local_dir=folder())
    except Exception as fault:  # the hub lets its HTTP library's own errors through
        raise Refusal(
            f"{name()} could not be downloaded ({type(fault).__name__}). Try `lookalike "
            f"fetch_model` when online, or copy its {CONFIG} and {WEIGHTS} into a folder and "
            "name that in LOOKALIKE_MODEL."
        ) from None
    return folder()


def identity() -> str:
    """Return a digest of the weights, which is the same wherever they are kept."""
    return _digest(folder() / WEIGHTS) if is_at_hand() else OFF


def _is_on_hub() -> bool:
    return bool(_HUB_NAME.fullmatch(name())) and not Path(name()).is_dir()


@cache
def _digest(weights: Path) -> str:
    # Every command asks, so read samples from all through the file and not the whole of it.
    size = weights.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with weights.open("rb") as file:
        for sample in range(_SAMPLES):
            file.seek(size * sample // _SAMPLES)
            digest.update(file.read(_SAMPLE_BYTES))
    return digest.hexdigest()[:12]
