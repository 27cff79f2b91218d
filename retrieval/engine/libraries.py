"""What other people's libraries must be told before they are imported."""

import atexit
import os
import sys
from pathlib import Path
from typing import Any


def prepare() -> None:
    # ONNX Runtime would store a device id and report to Microsoft; the hub's client, to the hub.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    sys.meta_path.insert(0, _HideDlFromGdcm())
    if not can_write_in(Path(__file__).parent):
        _give_numba_a_cache()


def can_write_in(folder: Path) -> bool:
    """Is this folder writable, or could it be made?"""
    nearest = next((each for each in (folder, *folder.parents) if os.path.exists(each)), None)  # noqa: PTH110 - Path.exists raises where access is denied
    return folder.is_absolute() and nearest is not None and os.access(nearest, os.W_OK | os.X_OK)


def _give_numba_a_cache() -> None:
    """Numba tries the package's folder and then the user's, and crashes if both are read-only."""
    from platformdirs import user_cache_path

    if "NUMBA_CACHE_DIR" not in os.environ and not can_write_in(user_cache_path("numba")):
        import shutil
        import tempfile

        folder = os.environ["NUMBA_CACHE_DIR"] = tempfile.mkdtemp(prefix="lookalike-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)


class _HideDlFromGdcm:
    """GDCM takes anything called `dl` for Python 2's module of that name, and then crashes."""

    def find_spec(self, name: str, *_: Any, **__: Any) -> None:
        is_loading = "gdcm" in sys.modules and "_gdcm" not in sys.modules
        if name in ("dl", "DLFCN") and is_loading:
            raise ModuleNotFoundError(name=name)
