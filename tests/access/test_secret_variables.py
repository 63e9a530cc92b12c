"""What code gets of the user's environment."""

import pytest

from memex.access import secret_variables
from memex.caller import Caller
from memex.permissions import Rule
from tests.support.sandbox import Box, write

SECRET = "Xk9mQ2vLp8Zr"


@pytest.fixture
def given(project, monkeypatch):
    def ask(name, value):
        monkeypatch.setenv(name, value)
        return secret_variables.for_caller(Caller(project, "claude-code")).get(name)

    return ask


@pytest.mark.parametrize(
    ("value", "left"),
    [
        ("postgres://app:%@localhost/app_test", "postgres://app@localhost/app_test"),
        (
            "postgresql+psycopg://app:p@ss/%@db:5432/a?sslmode=require",
            "postgresql+psycopg://app@db:5432/a?sslmode=require",
        ),
        ("postgres://app:a,b;c?%@db/a?user=me@db", "postgres://app@db/a?user=me@db"),
        ("redis://:%@cache:6379/2", "redis://cache:6379/2"),
        ("mongodb://app:%@one:1,two:2/a", "mongodb://app@one:1,two:2/a"),
        ("amqp://a:%@one;amqp://a:%@two", "amqp://a@one;amqp://a@two"),
        ("jdbc:postgresql://db/a?user=app&password=%&ssl=true", "jdbc:postgresql://db/a?user=app&ssl=true"),
        ("libsql://a.example?authToken=%", "libsql://a.example"),
        ("jdbc:sqlserver://db:1433;user=app;password=%", "jdbc:sqlserver://db:1433;user=app"),
        ("Server=db;User Id=app;Password=a %;Database=a", "Server=db;User Id=app;Database=a"),
        ("host=db password='a %' dbname=a", "host=db dbname=a"),
        ("app:%@tcp(db:3306)/a", "app@tcp(db:3306)/a"),
        ("https://ghp_" + "a1B2c3" * 6 + "@git.example/a.git", "https://git.example/a.git"),
        ("http://localhost:8080/@scope/a?page=", "http://localhost:8080/@scope/a?page="),
        ("sqlite:///test.db", "sqlite:///test.db"),
    ],
)
@pytest.mark.parametrize("name", ["DATABASE_URL", "SQL_DSN", "DB_CONNECTION_STRING"])
def test_a_connection_string_keeps_its_target_and_loses_its_password(given, name, value, left):
    assert given(name, value.replace("%", SECRET)) == left


@pytest.mark.parametrize(
    "setting",
    [
        *("SORT_KEY=surname", "PRIMARY_KEY=tenant_id", "CACHE_KEY=9f3c77a1b2", "AUTH=basic", "AUTH_MODE=oidc"),
        *("JWT_ALGORITHM=HS256", "COOKIE_DOMAIN=.a.example", "PASSWORD_MIN_LENGTH=12", "MAX_TOKENS=4096"),
        *("TOKEN_URL=https://a.example/token", "DB_PASSWORD_FILE=/run/db", "USE_TOKEN=no", "KEY=createdAt"),
        *("S3_KEY=reports/2024/q1.csv", "REDIS_KEY=jobs:queue:high", "TOKEN_BUDGET=4000", "PASS_RATE=0.9"),
        *("PASSWORD_POLICY=strict", "SECRETS_MANAGER_REGION=eu-west-1", "AUTH_REALM=my-company-prod"),
    ],
)
def test_a_harmless_value_passes(given, setting):
    name, value = setting.split("=")
    assert given(name, value) == value


@pytest.mark.parametrize(
    "setting",
    [
        *("DB_PASS=secret", "OPENAI_API_KEY=value", "PGPASSWORD=postgres", "MYSQL_PWD=root", f"STRIPE_KEY={SECRET}"),
        *("PRIMARY_KEY=9f3c77a1b2d4", "SESSION_COOKIE=abcdefghijklmnopqrstuvwxyzab", "SSH_AUTH_SOCK=/run/agent"),
        *(f"SLACK_WEBHOOK_URL=https://a.example/{SECRET}", "ANY_NAME=ghp_" + "a1B2c3" * 6),
        *("BASIC_AUTH=admin:letmein", f"S3_KEY=ab/{SECRET}", "DEEPL_KEY=279a2e9d-83b3-c416-7e2d-f721593e42a0:fx"),
    ],
)
def test_a_secret_is_dropped(given, setting):
    assert given(*setting.split("=")) is None


def test_the_reply_names_what_a_script_did_not_get(project, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", f"postgres://app:{SECRET}@db/a")
    monkeypatch.setenv("SHOP_PIN", "4711")
    write(project / "reset.sh", 'echo "$DATABASE_URL ${SHOP_PIN:-none}"')
    box = Box(project, "auto")
    box.configure(env=["SHOP_*"])
    box.permissions = {"variables": (Rule("deny", "SHOP_PIN", "no pins"),)}
    reply = box.run("sh reset.sh").text
    assert all(
        fact in reply for fact in ("postgres://app@db/a none", "SHOP_PIN is withheld by the user's rule no pins")
    )
    assert "the password in DATABASE_URL" in box.run("echo 'no password supplied' >&2; exit 1").text
    assert box.run("echo hi").text == "hi\n"
