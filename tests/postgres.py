"""A real PostgreSQL on loopback. tests/conftest.py offers its fixtures to every test."""

import itertools
import os
import secrets
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import psycopg
import pytest

from tests.programs import require
from tests.servers import free_port


def postgres_program(name):
    folders = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    return require(name, "apt-get install postgresql", folders)


class Cluster:
    """Running once this is made. With a `primary`, it is that cluster's standby.

    Unless `durable`, it skips fsync, which only a power cut would show, and autovacuum, which would change
    the planner's statistics in the middle of a test.
    """

    def __init__(self, durable=False, primary=None):
        # Not under pytest's own folder, which the user postgres may not enter.
        self.folder = Path(tempfile.mkdtemp(prefix="arbiter-postgres-"))
        self.port = free_port()
        self.password = primary.password if primary else secrets.token_hex(12)
        self.process = None
        self._durable = durable
        self._numbers = itertools.count()
        # PostgreSQL refuses to run as root.
        self._as = {"user": "postgres", "group": "postgres", "extra_groups": []} if os.geteuid() == 0 else {}
        if self._as:
            shutil.chown(self.folder, "postgres", "postgres")
        (self.folder / "password").write_text(self.password)
        (self.folder / "password").chmod(0o644)
        if primary:
            program, options = "pg_basebackup", f"-d {primary.url()} --write-recovery-conf --checkpoint fast"
        else:
            program, options = "initdb", "-U arbiter -A scram-sha-256 --pwfile password -E UTF8 --no-locale"
        command = [postgres_program(program), "-D", "data", "--no-sync", *options.split()]
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True, **self._as)
        self.start()

    def url(self, name="postgres"):
        return f"postgresql://arbiter:{self.password}@127.0.0.1:{self.port}/{name}"

    def create_database(self, options=""):
        name = f"test_{next(self._numbers)}"
        query(self.url(), f"CREATE DATABASE {name} {options}")
        return self.url(name)

    def start(self):
        command = [
            postgres_program("postgres"),
            "-D",
            "data",
            "-h",
            "127.0.0.1",
            "-p",
            str(self.port),
            "-k",
            "",
        ]
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(
                command if self._durable else [*command, "-F", "-c", "autovacuum=off"],
                cwd=self.folder,
                stderr=log,
                **self._as,
            )
        self._await(self.url(), self.process)

    def crash(self):
        """Stops it with no checkpoint, so the next start has to recover from the write-ahead log."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait(60)

    def configure(self, name, value):
        query(self.url(), f"ALTER SYSTEM SET {name} = '{value}'")
        query(self.url(), "SELECT pg_reload_conf()")

    def promote(self):
        assert query(self.url(), "SELECT pg_promote()") == [(True,)]

    @contextmanager
    def pooled(self, url, mode, *settings):
        """The URL of the same database through PgBouncer."""
        pgbouncer, port = require("pgbouncer", "apt-get install pgbouncer", ["/usr/sbin"]), free_port()
        (self.folder / "users").write_text(f'"arbiter" "{self.password}"')
        lines = ["[databases]", f"* = host=127.0.0.1 port={self.port}", "[pgbouncer]", f"pool_mode = {mode}"]
        lines += [
            "listen_addr = 127.0.0.1",
            f"listen_port = {port}",
            "unix_socket_dir =",
            "auth_file = users",
        ]
        (self.folder / "pooler.ini").write_text(
            "\n".join([*lines, "auth_type = scram-sha-256", *settings, ""])
        )
        pooled = url.replace(f":{self.port}/", f":{port}/")
        with subprocess.Popen([pgbouncer, "--quiet", "pooler.ini"], cwd=self.folder, **self._as) as process:
            try:
                self._await(pooled, process)
                yield pooled
            finally:
                process.kill()

    def _await(self, url, process):
        deadline = time.monotonic() + 60
        while True:
            with suppress(psycopg.OperationalError):
                query(url, "SELECT 1")
                return
            assert process.poll() is None and time.monotonic() < deadline, self.log()
            time.sleep(0.05)

    def processes(self):
        main = psutil.Process(self.process.pid)
        return [main, *main.children()]

    @contextmanager
    def hung(self):
        """Connections stay open, and nothing answers."""
        psutil.Process(self.process.pid).suspend()
        processes = self.processes()
        try:
            for process in processes:
                with suppress(psutil.NoSuchProcess):
                    process.suspend()
            yield
        finally:
            for process in processes:
                with suppress(psutil.NoSuchProcess):
                    process.resume()

    def log(self):
        return (self.folder / "log").read_text()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self.folder)


def restore(dump, url):
    """`dump` is the SQL that pg_dump wrote."""
    command = [postgres_program("psql"), "--no-psqlrc", "--set=ON_ERROR_STOP=1", url]
    done = subprocess.run(command, input=dump, capture_output=True)
    assert done.returncode == 0, done.stderr


def query(url, statement, *params):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement, params or None)
        return cursor.fetchall() if cursor.description else []


@pytest.fixture(scope="session")
def postgres():
    """One cluster for each test process, started when a test first asks for it."""
    with Cluster() as cluster:
        yield cluster


@pytest.fixture
def postgres_url(postgres):
    """An empty database."""
    url = postgres.create_database()
    yield url
    if postgres.process.poll() is not None:
        postgres.start()
    query(postgres.url(), f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")
