"""The connection to PostgreSQL. Errors are in our words or the server's, since libpq's quote the address."""

import asyncio
import re
import socket
import time
from contextlib import suppress
from importlib.resources import files
from typing import Any, Self

from analysis.errors import PagekinError, UsageError

try:
    import psycopg
    from psycopg import errors
    from psycopg.conninfo import conninfo_to_dict
except ImportError:
    raise PagekinError(
        "--frontier needs the PostgreSQL driver: install it with `pip install 'pagekin[postgres]'`."
    ) from None

FORMAT = 1
_OLDEST_SERVER = 13
_SETUP_LOCK = 0x706167656B696E  # "pagekin"
_UNLESS_GIVEN = {"target_session_attrs": "read-write", "connect_timeout": "5", "application_name": "pagekin"}
_SESSION = """
SET default_transaction_isolation = 'read committed'; SET idle_in_transaction_session_timeout = '20s';
SET jit = off"""
# The first that matches is the cause: with several hosts, libpq lists a failure for each.
_CONNECTION_FAILURES = (
    ("no password supplied", "PostgreSQL asks for a password: put it in --frontier, PGPASSWORD or ~/.pgpass"),
    ("authentication failed", "PostgreSQL refused the user or password: check --frontier, or PGUSER and PGPASSWORD"),
    ('FATAL:  role "', "PostgreSQL does not let that user log in: check --frontier or PGUSER"),
    ('database ".*" does not', "PostgreSQL has no such database: create it, or check --frontier or PGDATABASE"),
    ("permission denied for database", "That user may not connect to that database: grant it CONNECT"),
    ("pg_hba.conf", "PostgreSQL does not admit this machine: add it to pg_hba.conf"),
    ("too many connections for", "That user or database has no connection to spare: raise its CONNECTION LIMIT"),
    ("too many clients|connection slots", "PostgreSQL has no connection to spare: raise max_connections"),
    ("read-only", "Only a standby answers: promote it, or add the primary to --frontier"),
    ("the database system is", "PostgreSQL is starting or stopping: try again in a moment"),
    # What a server says, in any language, follows a severity and two spaces.
    (r"\w:  (.+)", "PostgreSQL refused the connection ({}): its log has the details"),
    ("SSL", "TLS with PostgreSQL failed: check sslmode and the certificates"),
    ("invalid ", "A setting in --frontier or a PG variable is not valid: check the port and what follows the ?"),
    ("", "No PostgreSQL server answers: check the host and port in --frontier, and that it is running"),
)  # fmt: skip
# A new connection mends these: it finds the primary, and creates the schema if that is missing.
_PASSING = (
    *(psycopg.OperationalError, psycopg.InterfaceError, errors.ReadOnlySqlTransaction),
    *(errors.InvalidSchemaName, errors.UndefinedTable, errors.IdleInTransactionSessionTimeout),
)


class Away(PagekinError):
    """PostgreSQL cannot be used just now. What was being sent may or may not have arrived."""


def _explained(error: psycopg.Error, encoding: str | None) -> PagekinError:
    said = error.diag.message_primary
    if isinstance(error, errors.InsufficientPrivilege):
        return PagekinError(
            "That PostgreSQL user may not create or use the schema pagekin: grant it CREATE on the "
            "database, or join as the user who started the first crawl."
        )
    if isinstance(error, errors.DiskFull | errors.OutOfMemory):
        return Away("PostgreSQL is out of disk space or memory: free some.")
    if isinstance(error, errors.QueryCanceled | errors.LockNotAvailable):
        setting = "statement_timeout" if isinstance(error, errors.QueryCanceled) else "lock_timeout"
        return Away(f"PostgreSQL stopped a statement ({said}): raise {setting} for this user, if it is set.")
    if isinstance(error, _PASSING):
        if said and not isinstance(error, errors.AdminShutdown | errors.CrashShutdown):
            return Away(f"PostgreSQL could not go on ({said}): its log has the details.")
        return Away("The connection to PostgreSQL was lost: check that it is running.")
    if isinstance(error, psycopg.DataError | psycopg.NotSupportedError) and encoding != "UTF8":
        return PagekinError(
            f"That database's encoding, {encoding}, cannot hold this crawl's text: use one that was "
            "created with ENCODING 'UTF8'."
        )
    return PagekinError(
        f"PostgreSQL refused a statement ({said or type(error).__name__}): its log has the details."
    )


class Database:
    """One connection, one call at a time, each in a transaction of its own."""

    def __init__(self, address: str, *, patience: float = 30.0) -> None:
        try:
            given = conninfo_to_dict(address)
        except (psycopg.Error, UnicodeError):
            raise UsageError(
                "--frontier is not a PostgreSQL address: write it like postgresql://user@host/database, "
                "with any % @ / or space in a password percent-encoded."
            ) from None
        set_by_variable = {
            option.keyword.decode()
            for option in psycopg.pq.Conninfo.get_defaults()
            if option.val != option.compiled
        }
        ours = {name: value for name, value in _UNLESS_GIVEN.items() if name not in set_by_variable}
        self._settings: dict[str, Any] = {**ours, **given, "client_encoding": "utf8"}
        self.patience = patience  # seconds for a call. Lowering it also affects the one under way.
        self._connection: psycopg.Connection[Any] | None = None
        self._encoding: str | None = None

    async def __aenter__(self) -> Self:
        await self.connect()
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()

    async def connect(self) -> None:
        self.close()
        self._connection = await asyncio.to_thread(self._open)
        self._encoding = self._connection.info.parameter_status("server_encoding")
        await self.rows(_SESSION)

    def _open(self) -> psycopg.Connection[Any]:
        try:
            return psycopg.connect(autocommit=True, **self._settings)
        except (psycopg.Error, UnicodeError) as error:
            reason = next(
                sentence.format(*found.groups())
                for mark, sentence in _CONNECTION_FAILURES
                if (found := re.search(mark, str(error)))
            )
        raise Away(f"{reason}.")  # out here, so that no traceback leads to libpq's words

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _cut(self) -> None:
        """Make the call under way fail, though the server be frozen."""
        if self._connection:
            with (
                suppress(OSError, psycopg.Error),
                socket.fromfd(self._connection.fileno(), socket.AF_INET, socket.SOCK_STREAM) as line,
            ):
                line.shutdown(socket.SHUT_RDWR)

    async def value(self, statement: str, **parameters: Any) -> Any:
        """The first column of the first row, if there is one."""
        rows = await self.rows(statement, **parameters)
        return rows[0][0] if rows else None

    async def rows(self, statement: str, **parameters: Any) -> list[Any]:
        started = time.monotonic()
        running = asyncio.ensure_future(asyncio.to_thread(self._run, statement, parameters))
        try:
            while not running.done() and time.monotonic() - started < self.patience:
                await asyncio.wait([running], timeout=1)
        finally:
            if not running.done():
                self._cut()
                await asyncio.wait([running])
            running.exception()  # so that asyncio does not report it, if we are being cancelled
        return running.result()

    def _run(self, statement: str, parameters: dict[str, Any]) -> list[Any]:
        if self._connection is None:
            raise Away("The connection to PostgreSQL is closed.")
        try:
            cursor = self._connection.execute(statement, parameters or None)
            return [] if cursor.description is None else cursor.fetchall()
        except psycopg.Error as error:
            raise _explained(error, self._encoding) from None

    async def has_schema(self) -> bool:
        """Raises if it is one that we cannot use."""
        # By the catalogue, which unlike to_regclass is read afresh.
        if not await self.rows(
            "SELECT 1 FROM pg_tables WHERE schemaname = 'pagekin' AND tablename = 'format'"
        ):
            return False
        if (found := await self.value("SELECT version FROM pagekin.format")) != FORMAT:
            raise PagekinError(
                f"This database's frontier has format {found} and this pagekin reads format {FORMAT}: "
                "run the same release of pagekin on every machine, or use another database."
            )
        return True

    async def create_schema(self) -> None:
        """Unless it is there, or another worker gets to it first."""
        if await self.has_schema():
            return
        if int(await self.value("SHOW server_version_num")) < _OLDEST_SERVER * 10_000:
            raise PagekinError(f"This PostgreSQL is too old: use version {_OLDEST_SERVER} or later.")
        await self.rows(f"BEGIN; SELECT pg_advisory_xact_lock({_SETUP_LOCK})")
        if not await self.has_schema():
            for name in "tables.sql", "functions.sql":
                await self.rows((files("crawler.frontier.shared") / "data" / name).read_text("utf-8"))
            await self.rows(f"INSERT INTO pagekin.format VALUES ({FORMAT})")
        await self.rows("COMMIT")
