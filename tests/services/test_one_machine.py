"""The default setup: SQLite, files in the data folder, and a worker thread in the server."""

import re
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from pydicom import uid

from tests.support.dicom import dicom
from tests.support.processes import wait_until
from tests.support.services import ROOT
from tests.support.sites import Visitor, scan, until_up

POISON = {"PYTHONPATH": str(ROOT / "tests/support/poison")}
ANSWERS = "teaching_attempt WHERE answered_at IS NOT NULL"


def test_a_new_site_serves_imports_and_stops(new_site, few_cases):
    site = new_site()
    server = site.serve("--cases", few_cases)
    password = re.search(r"staff +(\S+)", server.output)[1]
    staff = Visitor(server, "staff", password)
    site.assert_indexes(12)

    hits = staff.search(scan(0))
    assert len(hits) == 12
    assert staff.get(hits[0]).headers["Content-Type"] == "image/jpeg"
    assert staff.get("/static/css/site.css").ok
    taken = site.run("serve", "--port", server.url.rpartition(":")[2], succeeds=False)
    assert "Pick another port" in taken.stderr
    assert server.stop() == 0
    assert "Traceback" not in server.output


def test_a_server_killed_during_an_import_loses_and_doubles_nothing(
    new_site, few_cases, many_cases
):
    site = new_site().add_users()
    site.run("import_cases", few_cases, "--publish")
    server = site.serve()
    staff, student = Visitor(server, "staff"), Visitor(server, "student")
    assert "accepted" in staff.upload(scan(1))
    student.answer()
    server.kill()

    server = site.serve("--cases", many_cases, wait=False)
    server.wait_for(lambda: site.count("retrieval_case") > 13, "the import has begun")
    server.kill()
    assert site.count("retrieval_case") < 253 or site.backlog()

    server.start()
    staff.server = until_up(server)
    site.assert_indexes(253)
    assert site.count(ANSWERS) == 1
    assert staff.search(scan(2))
    site.run("verify", "--dry-run", "--quick")


def test_a_file_that_crashes_its_decoder_costs_only_itself(new_site):
    site = new_site(POISON).add_users()
    staff = Visitor(site.serve(), "staff")
    poison = dicom(np.ones((61, 61), np.int16), syntax=uid.JPEGLSLossless)
    for _ in range(2):
        assert re.search('"failed".*JPEG-LS', staff.upload(poison))
    assert "accepted" in staff.upload(dicom(syntax=uid.JPEGLSLossless))
    site.assert_indexes(1)


def test_lost_and_corrupt_files_are_reported_and_come_back_from_a_backup(new_site, few_cases):
    site = new_site().add_users()
    site.run("import_cases", few_cases, "--publish", "--background")
    site.run("backup", "backup.tar")
    lost, corrupt = sorted(site.data.glob("files/images/*/*.pixels"))[:2]
    lost.unlink()
    corrupt.write_bytes(corrupt.read_bytes()[:-9] + bytes(9))

    staff = Visitor(site.serve(), "staff")
    wait_until(lambda: not site.backlog(), "the other images are indexed")
    status = staff.get("/status/").text
    assert "file is missing" in status and "pixels are damaged" in status
    assert len(staff.search(scan(3))) == 10
    assert "2 of 13 images" in site.run("verify", succeeds=False).stderr

    site.run("verify", "--backup", "backup.tar")
    site.assert_indexes(12)
    assert len(staff.search(scan(3))) == 12


def test_a_full_disk_is_named_and_the_site_recovers_by_itself(new_site, few_cases):
    if subprocess.run("unshare -rm true", shell=True, capture_output=True).returncode:
        pytest.skip("A small disk needs Linux's user namespaces.")
    site = new_site().add_users()
    site.run("import_cases", few_cases, "--publish")
    # The server alone sees a small disk in place of its data folder.
    site.data.rename(site.folder / "copy")
    site.data.mkdir()
    mounting = 'mount -t tmpfs -o size=16m tmpfs data && cp -a copy/. data && exec "$@"'
    site.program = ["unshare", "-rm", "sh", "-c", mounting, "sh", *site.program]
    server = site.serve()
    disk = Path(f"/proc/{server.popen.pid}/root{site.data}")
    staff, student = Visitor(server, "staff"), Visitor(server, "student")
    assert "accepted" in staff.upload(scan(4))
    question = student.question()
    token = re.search(
        r"lookalike_[\w-]{40,}", student.post("/accounts/tokens/", {"name": "a"}).text
    )[0]

    with suppress(OSError), (disk / "filler").open("wb", buffering=0) as filler:
        while filler.write(bytes(4096)):
            pass
    refused = staff.post("/search/upload/", files={"image": scan(5)})
    assert (refused.status_code, "disk is full" in refused.text) == (503, True)
    assert "disk is full" in staff.upload(scan(6))
    refused = student.post(*question)
    assert (refused.status_code, "disk is full" in refused.text) == (503, True)
    assert student.find_similar()
    latecomer = Visitor(server, "STUDENT")
    assert latecomer.find_similar()
    assert latecomer.get("/api/cases", headers={"Authorization": f"Bearer {token}"}).ok
    guesser, guess = Visitor(server), {"username": "curator", "password": "a guess"}
    guesser.get("/accounts/sign-in/")
    guesses = [guesser.post("/accounts/sign-in/", guess).status_code for _ in range(6)]
    assert (guesses[0], guesses[-1]) == (200, 429)

    (disk / "filler").unlink()
    assert student.post(*question).ok
    assert "accepted" in staff.upload(scan(6))
    wait_until(lambda: "Index an image" not in staff.get("/status/").text, "all is indexed")
    server.popen.send_signal(signal.SIGSTOP)  # hold it still while its disk is copied out
    subprocess.run(["cp", "-a", f"{disk}/.", site.data], check=True)
    server.kill()
    site.assert_indexes(14)
    assert site.count(ANSWERS) == 1
