"""Each runs in a new interpreter that imports the engine alone, as a notebook would."""

import os
import subprocess
import sys

import pytest

from tests.support.services import ROOT
from tests.support.sites import Site, clean_environment, scan, write_cases

TOLD = ("XDG_", "ORT_", "HF_HUB_DISABLE_TELEMETRY", "NUMBA_", "OMP_", "CI")


def environment_at(home):
    inherited = {k: v for k, v in clean_environment().items() if not k.startswith(TOLD)}
    return inherited | {"HOME": str(home), "PYTHONPATH": str(ROOT)}


def run(code, home, *, before=(), **variables):
    environment = environment_at(home) | variables
    command = [*before, sys.executable, "-c", code]
    result = subprocess.run(command, cwd=home, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


def test_a_search_leaves_no_trace_of_telemetry(tmp_path, tiny_model_folder):
    (home := tmp_path / "home").mkdir()
    site = Site(tmp_path / "site")
    site.environment = environment_at(home) | {
        "LOOKALIKE_DATA_DIR": "data",
        "LOOKALIKE_MODEL": str(tiny_model_folder),
    }
    site.run("import_cases", write_cases(tmp_path / "cases", 2), "--publish")
    (tmp_path / "query.png").write_bytes(scan(0))
    site.run("search", tmp_path / "query.png", "--method", "looks")
    left = {path.parent for path in home.rglob("*") if path.is_file()}
    assert left == {home / ".cache/lookalike"}  # the model's graph


def test_the_hubs_client_sends_no_telemetry(tmp_path):
    code = (
        "import retrieval.engine, huggingface_hub.constants as c; print(c.HF_HUB_DISABLE_TELEMETRY)"
    )
    assert run(code, tmp_path) == "True"


def test_a_folder_called_dl_breaks_neither_gdcm_nor_itself(tmp_path):
    (tmp_path / "dl").mkdir()
    assert run("import retrieval.engine, gdcm, dl; print(dl.__name__)", tmp_path) == "dl"


def test_kernels_compile_in_a_read_only_install_with_no_home(tmp_path):
    if subprocess.run("unshare -rm true", shell=True, capture_output=True).returncode:
        pytest.skip("A read-only folder needs Linux's user namespaces.")
    mounts = "; ".join(f"mount --bind -o ro {each} {each}" for each in (ROOT, tmp_path))
    before = ["unshare", "-rm", "sh", "-ec", f'{mounts}; exec "$@"', "sh"]
    assert run("import retrieval.engine.descriptors._pairs; print('ok')", tmp_path, before=before)


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="Only Linux has CPU affinity.")
def test_the_model_keeps_to_the_cores_that_it_may_use(tmp_path, tiny_model_folder):
    code = """
import os
os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
from retrieval.engine.embedding import runtime
threads = runtime.session().get_session_options().intra_op_num_threads
used = set().union(*(os.sched_getaffinity(int(each)) for each in os.listdir("/proc/self/task")))
print(threads, len(used))
"""
    assert run(code, tmp_path, LOOKALIKE_MODEL=str(tiny_model_folder)) == "1 1"
