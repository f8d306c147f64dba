"""Connections to four SQL databases. `.ci/with-databases` starts the two that are servers."""

import os
import sqlite3
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any

import pytest

DIALECTS = ("sqlite", "duckdb", "postgres", "mysql")
PORT_VARIABLES = {"postgres": "SATVS_TEST_POSTGRES_PORT", "mysql": "SATVS_TEST_MARIADB_PORT"}
TYPE_NAMES = {
    "mysql": {
        "DOUBLE PRECISION": "DOUBLE",
        "TIMESTAMP": "DATETIME(6)",
        "TIMESTAMPTZ": "DATETIME(6)",
    }
}


@dataclass
class Database:
    dialect: str
    connection: Any

    def load_rows(self, column_types, rows):
        """Replace the table `t` by `rows`. `column_types` maps each name to a PostgreSQL type."""
        quote = "`" if self.dialect == "mysql" else '"'
        type_names = TYPE_NAMES.get(self.dialect, {})
        columns = ", ".join(
            f"{quote}{name.replace(quote, 2 * quote)}{quote} {type_names.get(sql_type, sql_type)}"
            for name, sql_type in column_types.items()
        )
        self.run_statement("DROP TABLE IF EXISTS t")
        self.run_statement(f"CREATE TEMPORARY TABLE t (row_index INTEGER, {columns})")
        placeholder = "?" if self.dialect in ("sqlite", "duckdb") else "%s"
        row_placeholders = f"({', '.join([placeholder] * (len(column_types) + 1))})"
        values = [v for i, row in enumerate(rows) for v in (i, *map(self._adapt_value, row))]
        all_placeholders = ", ".join([row_placeholders] * len(rows))
        self.run_statement(f"INSERT INTO t VALUES {all_placeholders}", values)

    def select_values(self, expression):
        """Return the value of `expression` for each row of `t`."""
        cursor = self.run_statement(f"SELECT {expression} FROM t ORDER BY row_index")
        return [value for (value,) in cursor.fetchall()]

    def filter_rows(self, condition):
        """Return whether `WHERE condition` selects each row of `t`."""
        cursor = self.run_statement(f"SELECT row_index FROM t WHERE {condition}")
        selected = {index for (index,) in cursor.fetchall()}
        return [index in selected for index in self.select_values("row_index")]

    def run_statement(self, statement, *parameters):
        # A DuckDB cursor is a second connection, without the temporary tables.
        cursor = self.connection if self.dialect == "duckdb" else self.connection.cursor()
        cursor.execute(statement, *parameters)
        return cursor

    def _adapt_value(self, value):
        is_text = isinstance(value, date | Decimal) and self.dialect in ("sqlite", "duckdb")
        return str(value) if is_text else value


def connect_database(dialect):
    """Return a `Database`. Skip the test if its server is not running."""
    if dialect == "sqlite":
        return Database(dialect, sqlite3.connect(":memory:"))
    if dialect == "duckdb":
        return Database(dialect, pytest.importorskip("duckdb").connect(config={"threads": 1}))
    if PORT_VARIABLES[dialect] not in os.environ:
        pytest.skip(f"no {dialect} server: run the tests under .ci/with-databases")
    settings = {
        "host": "127.0.0.1",
        "port": int(os.environ[PORT_VARIABLES[dialect]]),
        "user": "satvs",
        "password": os.environ["SATVS_TEST_PASSWORD"],
    }
    if dialect == "mysql":
        import pymysql

        return Database(dialect, pymysql.connect(**settings, database="satvs", autocommit=True))
    import pg8000.dbapi

    connection = pg8000.dbapi.connect(**settings, database="postgres")
    connection.autocommit = True
    return Database(dialect, connection)
