import asyncio

import pytest

import pagekin
from tests.postgres_server import PASSWORD, address

LATIN = "TEMPLATE template0 ENCODING"


def complaint(where, statement="SELECT 1", connections=1):
    from crawler.frontier.shared.database import Database

    async def run():
        for database in databases:
            await database.connect()
            await database.rows(statement)

    databases = [Database(where) for _ in range(connections)]
    with pytest.raises(pagekin.PagekinError) as raised:
        asyncio.run(run())
    for database in databases:
        database.close()
    assert "127.0.0.1" not in str(raised.value)
    return str(raised.value)


@pytest.mark.parametrize(
    ("name", "options", "statement", "cause"),
    [
        ("latin", f"{LATIN} 'LATIN1'", "SELECT 'ж'", "encoding, LATIN1"),
        ("plain", f"{LATIN} 'SQL_ASCII'", r"""SELECT '"\u0436"'::jsonb""", "encoding, SQL_ASCII"),
        ("closed", "ALLOW_CONNECTIONS false", "", "not currently accepting connections"),
        ("limited", "CONNECTION LIMIT 0", "", "CONNECTION LIMIT"),
        ("slow", "", "SET statement_timeout = 1; SELECT pg_sleep(1)", "raise statement_timeout"),
        ("other", "", "SELECT 1 / 0", "division by zero"),
    ],
)
def test_the_servers_own_cause_is_named(postgres, name, options, statement, cause):
    postgres.sql(f"CREATE DATABASE {name} {options}")
    postgres.sql(f"CREATE USER {name}_user PASSWORD '{PASSWORD}'")
    assert cause in complaint(address(postgres, database=name, user=f"{name}_user"), statement)


def test_a_server_with_only_reserved_slots_left_is_full(postgres):
    postgres.sql(f"CREATE USER crowd PASSWORD '{PASSWORD}'")
    assert "max_connections" in complaint(address(postgres, user="crowd"), connections=100)
