"""PostgreSQL, Redis and S3. Each process has a data folder of its own, as on its own machine."""

import json
import re
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

from tests.support.processes import wait_until
from tests.support.services import ROOT, S3, SecureRedis
from tests.support.sites import Visitor, scan, shared_keys, until_up, write_cases

ANSWERS = "teaching_attempt WHERE answered_at IS NOT NULL"
SEND_A_TASK = "from retrieval.work import dispatch; dispatch.send_look()"
DRAFT_VECTORS = """retrieval_vector v JOIN retrieval_image i ON i.content = v.content
    JOIN retrieval_case c ON c.id = i.case_id WHERE c.state = 'draft'"""


def machine(name):
    return {"LOOKALIKE_DATA_DIR": name}


def test_two_web_processes_and_two_workers_make_one_site(new_site, postgres, redis, few_cases):
    with S3() as s3:
        services = postgres.new_database() | redis.environment | s3.environment
        site = new_site(services | shared_keys())
        # All at once, on an empty database.
        workers = [site.start_worker(**machine(f"worker-{n}")) for n in (1, 2)]
        webs = [site.serve(wait=False, **machine(f"web-{n}")) for n in (1, 2)]
        first, second = map(until_up, webs)
        for worker in workers:
            worker.wait_for(lambda worker=worker: "ready." in worker.output, "it is ready")
        (line,) = [x for web in webs for x in web.output.splitlines() if x.startswith("  curator")]
        curator = Visitor(first, *line.split())

        site.run("import_cases", few_cases, "--publish")
        site.assert_indexes(12)
        assert "accepted" in curator.upload(scan(0))
        site.assert_indexes(13)
        hits = curator.search(scan(1))
        curator.server = second  # the sign-in holds there too
        assert curator.search(scan(1)) == hits and len(hits) == 12
        assert curator.get(hits[0]).headers["Content-Type"] == "image/jpeg"
        assert not list(site.folder.glob("*/files"))

        # Either worker can do the work alone, and both servers see what it did.
        for number, resting in enumerate(workers):
            resting.kill()
            more = write_cases(site.folder / f"more-{number}", 1, first=50 + number)
            site.run("import_cases", more, "--publish")
            site.assert_indexes(14 + number)
            for curator.server in webs:
                assert len(curator.search(scan(1))) == 13 + number
            resting.start()

        site.run("backup", "backup.tar")
        laptop = new_site()
        laptop.run("restore", site.folder / "backup.tar")
        laptop.assert_indexes(15)
        laptop.run("verify", "--dry-run")

        stranger = site.run("reindex", succeeds=False, LOOKALIKE_PATIENT_KEY="")
        assert "patient key is not the one" in stranger.stderr
        no_bucket = site.run("serve", succeeds=False, S3_BUCKET="absent")
        assert "bucket exists" in no_bucket.stderr
    away = curator.get(hits[0])
    assert (away.status_code, "file store cannot be reached" in away.text) == (503, True)
    assert curator.get("/health").json()["files"] == "down"


def test_a_bulk_import_holds_up_neither_a_search_nor_an_upload(
    new_site, postgres, redis, few_cases, many_cases
):
    site = new_site(postgres.new_database() | redis.environment).add_users()
    site.run("import_cases", few_cases, "--publish", REDIS_URL="")
    server = site.serve()
    staff, student = Visitor(server, "staff"), Visitor(server, "student")
    importer = site.begin("import_cases", many_cases, "--publish")
    while importer.is_running:
        assert student.find_similar()
    assert "accepted" in staff.upload(scan(0))
    assert site.backlog() == 241

    site.start_worker()
    site.assert_indexes(253)
    # Vectors carry the count at which they were saved: the upload came last and went first.
    (upload,) = site.rows(f"SELECT min(v.change) FROM {DRAFT_VECTORS}")[0]
    assert site.count(f"retrieval_vector WHERE descriptor = 'texture' AND change < {upload}") == 12


def test_workers_survive_being_killed_and_a_restart_of_postgresql(
    new_site, postgres, redis, few_cases, many_cases
):
    site = new_site(postgres.new_database() | redis.environment).add_users()
    site.run("import_cases", few_cases, "--publish", REDIS_URL="")
    server = site.serve()
    staff, student = Visitor(server, "staff"), Visitor(server, "student")
    student.answer()
    question = student.question()
    site.run("import_cases", many_cases, "--publish")
    worker = site.start_worker()

    def is_caught_in_a_job():
        worker.send_to_all(signal.SIGSTOP)
        if not (caught := site.count("retrieval_job WHERE kind='features' AND state='running'")):
            worker.send_to_all(signal.SIGCONT)
        return caught

    worker.wait_for(is_caught_in_a_job, "it is caught in the middle of a job")
    worker.kill()
    assert "accepted" in staff.upload(scan(0))
    left = site.backlog()
    worker.start()
    wait_until(lambda: site.backlog() < left, "the work goes on")

    postgres.stop()
    refused = student.post(*question)
    assert (refused.status_code, "database cannot be reached" in refused.text) == (503, True)
    assert student.get("/health").status_code == 503
    assert len(site.run("reindex", succeeds=False).stderr.splitlines()) == 1
    postgres.start()

    assert student.post(*question).ok
    site.assert_indexes(253)
    assert site.count(ANSWERS) == 2
    assert staff.search(scan(1))


def test_search_and_uploads_go_on_while_redis_is_stopped_or_flushed(new_site, redis, few_cases):
    site = new_site(redis.environment).add_users()
    worker, server = site.start_worker(), site.serve("--cases", few_cases)
    staff = Visitor(server, "staff")
    site.assert_indexes(12)

    redis.stop()
    assert len(staff.search(scan(0))) == 12
    assert "accepted" in staff.upload(scan(1))
    health = staff.get("/health")
    assert (health.status_code, health.json()["status"]) == (200, "degraded")
    assert "Redis cannot be reached" in staff.get("/status/").text
    redis.start()
    site.assert_indexes(13)

    assert worker.stop() == 0
    assert "accepted" in staff.upload(scan(2))
    redis.client.flushall()  # its message is lost
    worker.start()
    site.assert_indexes(14)

    redis.client.flushall()  # and so is all that a running worker had set up there
    assert "accepted" in staff.upload(scan(3))
    redis.client.flushall()
    site.assert_indexes(15)


def test_an_image_that_always_crashes_its_worker_is_set_aside(new_site, redis, few_cases):
    site = new_site(redis.environment)
    poison = write_cases(site.folder / "poison", 1, first=70, size=61)
    site.run("import_cases", poison, few_cases, "--publish")
    site.start_worker(PYTHONPATH=str(ROOT / "tests/support/poison"), LOOKALIKE_LEASE_SECONDS="2")
    wait_until(lambda: not site.backlog(), "the queue is empty")
    failed = site.rows("SELECT error FROM retrieval_job WHERE state = 'failed'")
    assert failed == [("This work stopped its worker 3 times.",)]
    assert site.count("retrieval_vector WHERE descriptor = 'texture'") == 12


def test_a_forked_worker_runs_the_model_and_learns(new_site, postgres, redis, tiny_model_folder):
    model = {"LOOKALIKE_MODEL": str(tiny_model_folder), "XDG_CACHE_HOME": str(tiny_model_folder)}
    site = new_site(postgres.new_database() | redis.environment | model)
    cases = write_cases(site.folder / "cases", 36)
    worker = site.start_worker()
    site.run("import_cases", cases, "--publish")
    worker.wait_for(lambda: site.count("retrieval_fit WHERE images = 36"), "it has learned")
    site.assert_indexes(36)
    found = json.loads(site.run("search", cases / "4.png", "--json").stdout)
    assert (found["method"], len(found["results"]) > 0) == ("best", True)
    site.run("verify", "--dry-run")


def test_a_busy_sqlite_site_moves_into_postgresql(new_site, postgres, few_cases, many_cases):
    old = new_site().add_users()
    old.run("import_cases", few_cases, "--publish")
    student = Visitor(old.serve(), "student")
    student.answer()
    search = ["search", few_cases / "1.png", "--where", "meningioma", "--top", "1", "--json"]
    found = json.loads(old.run(*search).stdout)["results"]
    with ThreadPoolExecutor() as threads:
        backup = threads.submit(old.run, "backup", "backup.tar")
        old.begin("import_cases", many_cases, "--publish", "--background")
        while not backup.done():
            student.answer()
        backup.result()
    old.close()

    new = new_site(postgres.new_database())
    new.run("restore", old.folder / "backup.tar")
    assert (
        "never overwrites" in new.run("restore", old.folder / "backup.tar", succeeds=False).stderr
    )
    assert (new.data / "patient.key").read_text() == (old.data / "patient.key").read_text()
    student.server = new.serve()
    answers = new.count(ANSWERS)
    student.answer()  # still signed in, and new rows get new ids
    assert new.count(ANSWERS) == answers + 1 > 1
    new.assert_indexes(new.count("retrieval_case"))
    new.run("verify", "--dry-run")
    assert json.loads(new.run(*search).stdout)["results"][0]["case"] == found[0]["case"]


def test_each_job_is_a_named_task_in_celerys_own_tools(new_site, redis, few_cases):
    site = new_site(redis.environment)
    site.run("import_cases", few_cases, "--publish", "--background")
    tokens = site.rows("SELECT token FROM retrieval_job WHERE kind = 'features'")
    worker = site.start_worker()
    site.assert_indexes(12)
    worker.wait_for(
        lambda: (
            len(re.findall(r"Task lookalike.features\S+ succeeded", worker.output)) >= len(tokens)
        ),
        "each has been logged",
    )
    asking = f"-m celery --workdir {ROOT} -A cbir_site inspect registered time_limit --timeout 20"
    inspector = site.start(sys.executable, *asking.split(), LOOKALIKE_DATA_DIR=site.data)
    wait_until(lambda: not inspector.is_running, "the worker has answered")
    assert "lookalike.features [time_limit=306.0]" in inspector.output


def test_a_secure_redis_must_show_a_certificate_that_is_trusted_and_its_own(new_site):
    site = new_site()
    with SecureRedis() as redis:
        trusting = f"?ssl_ca_certs={redis.certificate}"
        for host, query in [("127.0.0.1", ""), ("localhost", trusting), ("127.0.0.1", trusting)]:
            assert not redis.client.keys()
            url = f"rediss://{host}:{redis.port}/0{query}"
            site.run("shell", "--no-imports", "--command", SEND_A_TASK, REDIS_URL=url)
        assert redis.client.llen("lookalike") == 1


def test_a_process_whose_job_hangs_is_replaced(new_site, redis, few_cases):
    hanging = {"DJANGO_SETTINGS_MODULE": "tests.support.hanging", "PYTHONPATH": str(ROOT)}
    site = new_site(redis.environment | hanging)
    asking = "from retrieval.work import queue; queue.enqueue('hang', priority=0)"
    site.run("shell", "--no-imports", "--command", asking)
    site.run("import_cases", few_cases, "--publish", "--background")
    site.start_worker()
    wait_until(lambda: not site.backlog(), "the other work is done")
    assert site.rows("SELECT kind FROM retrieval_job WHERE state = 'failed'") == [("hang",)]
