"""A real PostgreSQL of our own, on loopback in a temporary folder, and a streaming standby of it."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

PASSWORD = "s3cret-Tr0ub4dor"
# PostgreSQL refuses to run as root.
_AS_OWNER = {"user": "postgres", "group": "postgres"} if getattr(os, "geteuid", lambda: 1)() == 0 else {}
_databases = count()


def programs():
    """The folder of the newest server installed, or None."""
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    initdb = found[-1] if found else shutil.which("initdb")
    return Path(initdb).resolve().parent if initdb else None


def address(*servers, database="postgres", user="crawler", password=PASSWORD):
    hosts = ",".join(f"127.0.0.1:{server.port}" for server in servers)
    return f"postgresql://{user}{f':{password}' if password else ''}@{hosts}/{database}"


class Postgres:
    """Use it in a `with`. Unless it is `durable` it never syncs, which only a power cut would show."""

    def __init__(self, *, standby_of=None, durable=False):
        self._folder = Path(tempfile.mkdtemp(prefix="pagekin-postgres-"))
        self._data = self._folder / "data"
        self._primary, self._durable, self._process, self.port = standby_of, durable, None, None

    def __enter__(self):
        try:
            (self._folder / "password").write_text(PASSWORD)
            if _AS_OWNER:
                shutil.chown(self._folder, "postgres")
                shutil.chown(self._folder / "password", "postgres")
            if self._primary:
                self._run("pg_basebackup", "-d", address(self._primary), "-R", "-c", "fast", "--no-sync")
            else:
                login = "-U", "crawler", "--pwfile", "password", "-A", "scram-sha-256"
                self._run("initdb", *login, "-E", "UTF8", "--no-locale", "--no-sync")
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _run(self, program, *arguments):
        command = [programs() / program, "-D", self._data, *arguments]
        done = subprocess.run(command, cwd=self._folder, capture_output=True, timeout=180, **_AS_OWNER)
        assert done.returncode == 0, done.stderr.decode()

    def start(self):
        import psycopg

        if self.port is None:
            with socket.create_server(("127.0.0.1", 0)) as probe:
                self.port = probe.getsockname()[1]
        settings = [f"port={self.port}", "listen_addresses=127.0.0.1", "unix_socket_directories="]
        settings += [] if self._durable else ["fsync=off", "shared_buffers=32MB"]
        command = [programs() / "postgres", "-D", self._data, *(f"--{setting}" for setting in settings)]
        with (self._folder / "log").open("ab") as log:
            self._process = subprocess.Popen(command, cwd=self._folder, stdout=log, stderr=log, **_AS_OWNER)
        for _ in range(2400):
            assert self._process.poll() is None, self.log()
            with suppress(psycopg.OperationalError):
                return self.sql("SELECT 1")
            time.sleep(0.05)
        raise AssertionError(self.log())

    def kill(self):
        """An immediate shutdown: like a crash it writes nothing more, but it leaves no shared memory behind."""
        if self._process and self._process.poll() is None:
            self._process.send_signal(signal.SIGQUIT)
            self._process.wait(60)

    def promote(self):
        assert self.sql("SELECT pg_promote()") == [(True,)]

    def log(self):
        return (self._folder / "log").read_text(errors="replace")

    def sql(self, statement, *parameters, database="postgres"):
        import psycopg

        with psycopg.connect(address(self, database=database), autocommit=True) as connection:
            cursor = connection.execute(statement, parameters or None)
            return cursor.fetchall() if cursor.description else []

    def new_database(self):
        name = f"crawls_{next(_databases)}"
        self.sql(f"CREATE DATABASE {name}")
        return name
