import runpy

from cbir_site import settings as module


def test_a_value_may_start_with_a_dollar_sign(monkeypatch):
    for name in ("SECRET", "PATIENT"):
        monkeypatch.setenv(f"LOOKALIKE_{name}_KEY", f"${name}")
    settings = runpy.run_path(module.__file__)
    assert (settings["SECRET_KEY"], settings["PATIENT_KEY"]) == ("$SECRET", "$PATIENT")
