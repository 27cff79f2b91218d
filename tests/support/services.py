"""Throwaway PostgreSQL, Redis and S3 servers, each on free loopback ports."""

import json
import os
import pwd
import secrets
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import boto3
import psycopg
import pytest
import redis
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from tests.support.processes import Process, free_port

ROOT = Path(__file__).parents[2]


def program(name):
    """Find it on the path, in `.services`, or where Debian keeps PostgreSQL."""
    folders = [ROOT / ".services/bin", *sorted(Path("/usr/lib/postgresql").glob("*/bin"))[::-1]]
    path = os.pathsep.join([os.environ["PATH"], *map(str, folders)])
    return shutil.which(name, path=path) or pytest.skip(f"Install {name}: .ci/run shows how.")


class Service:
    """As a context manager, it runs in a folder that is deleted afterwards."""

    errors = ()
    process = None

    def __enter__(self):
        # Not under pytest's folder, which PostgreSQL's user may not enter.
        self.folder = Path(tempfile.mkdtemp(prefix="lookalike-service-"))
        self.port = free_port()
        try:
            self.process = self.launch()
            self.process.wait_for(self.is_ready, f"{type(self).__name__} answers")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        if self.process:
            self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def start(self):
        self.process.start()
        self.process.wait_for(self.is_ready, f"{type(self).__name__} answers")

    def stop(self):
        self.process.kill()

    def is_ready(self):
        try:
            self.ask()
        except self.errors:
            return False
        return True


class Postgres(Service):
    errors = psycopg.OperationalError

    def launch(self):
        self.password = secrets.token_hex(12)
        (self.folder / "password").write_text(self.password)
        options = {"cwd": self.folder}
        if os.geteuid() == 0:  # it refuses to run as root
            nobody = pwd.getpwnam("nobody")
            options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            for path in (self.folder, self.folder / "password"):
                os.chown(path, nobody.pw_uid, nobody.pw_gid)
        # A language's collation, as most servers have: it sorts unlike SQLite.
        making = (
            "-D data -U lookalike --pwfile=password --auth=scram-sha-256 --no-sync -E UTF8 "
            "--locale=C --locale-provider=icu --icu-locale=en-GB"
        )
        subprocess.run(
            [program("initdb"), *making.split()], check=True, capture_output=True, **options
        )
        command = [program("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", self.port]
        return Process([*command, "-k", "", "-F"], self.folder / "log", **options)

    def url(self, database="postgres"):
        return f"postgresql://lookalike:{self.password}@127.0.0.1:{self.port}/{database}"

    def ask(self):
        psycopg.connect(self.url()).close()

    def stop(self):
        """Stop as in a crash: connections are cut, and the next start has to recover."""
        self.process.stop(signal.SIGQUIT)

    def new_database(self):
        name = f"site_{secrets.token_hex(4)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return {"DATABASE_URL": self.url(name)}


class Redis(Service):
    errors = redis.RedisError

    def launch(self):
        self.client = redis.Redis("127.0.0.1", self.port, retry=None)
        self.environment = {"REDIS_URL": f"redis://127.0.0.1:{self.port}/0"}
        command = [program("redis-server"), "--bind", "127.0.0.1", "--port", self.port]
        return Process([*command, "--save", ""], self.folder / "log", cwd=self.folder)

    def ask(self):
        self.client.ping()


class SecureRedis(Redis):
    """It speaks only TLS, with a certificate for 127.0.0.1 that it has signed itself."""

    def launch(self):
        self.certificate = self.folder / "certificate"
        making = "req -x509 -newkey rsa:2048 -nodes -keyout key -out certificate -subj /CN=redis"
        command = [program("openssl"), *making.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True)
        self.client = redis.Redis(
            "127.0.0.1", self.port, retry=None, ssl=True, ssl_ca_certs=str(self.certificate)
        )
        options = (
            f"--bind 127.0.0.1 --port 0 --tls-port {self.port} --tls-auth-clients no "
            "--tls-cert-file certificate --tls-key-file key"
        )
        command = [program("redis-server"), *options.split(), "--save", ""]
        return Process(command, self.folder / "log", cwd=self.folder)


class S3(Service):
    """SeaweedFS, with one bucket."""

    errors = (BotoCoreError, ClientError)
    bucket = "lookalike"

    def launch(self):
        key, secret = secrets.token_hex(8), secrets.token_hex(16)
        endpoint = f"http://127.0.0.1:{self.port}"
        self.environment = {
            "S3_BUCKET": self.bucket,
            "S3_ENDPOINT_URL": endpoint,
            "AWS_ACCESS_KEY_ID": key,
            "AWS_SECRET_ACCESS_KEY": secret,
        }
        self.client = boto3.Session(key, secret, region_name="us-east-1").client(
            "s3", endpoint_url=endpoint, config=Config(retries={"total_max_attempts": 1})
        )
        credentials = [{"accessKey": key, "secretKey": secret}]
        identity = {"name": "site", "credentials": credentials, "actions": ["Admin"]}
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        flags = (
            "-dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -master.peers=none "
            "-master.volumeSizeLimitMB=64 -volume.max=32 -volume.minFreeSpace=0 -s3 "
            f"-s3.config=s3.json -s3.port={self.port} -s3.port.iceberg=0 "
            "-s3.localSocket=s3.sock -filer.localSocket=filer.sock"
        ).split()
        for part in ("master", "volume", "filer"):
            flags += [f"-{part}.port={free_port()}", f"-{part}.port.grpc={free_port()}"]
        command = [program("weed"), "server", *flags, f"-s3.port.grpc={free_port()}"]
        return Process(command, self.folder / "log", cwd=self.folder)

    def ask(self):
        if not self.client.list_buckets()["Buckets"]:
            self.client.create_bucket(Bucket=self.bucket)
        self.client.put_object(Bucket=self.bucket, Key="probe", Body=b"probe")
        self.client.delete_object(Bucket=self.bucket, Key="probe")
