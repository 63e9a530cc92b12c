"""Telling a repeat from another fact. The pairs are model-labelled."""

from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.dream_notes import FAMILIES
from memex.dream import likeness


def pairs(table):
    return [tuple(side.strip() for side in line.split(" || ")) for line in table.strip().splitlines()]


SAME = """
Staging is reset every Sunday night. || Every Sunday night, staging gets reset
Staging is reset every Sunday night. || Reminder: STAGING IS RESET EVERY SUNDAY NIGHT!
Staging is reset every Sunday. || Staging resets on Sundays (confirmed again today).
The billing service listens on port 8080. || billing runs on port 8080
The billing service listens on port 8080. || FYI, the billing service's port is 8080.
The billing service listens on port 8080. || Port 8080 is used by the billing service.
The payments team owns the ledger. || The ledger is owned by the payments team.
Alice owns billing. || The owner of billing is Alice.
Alice is the owner of billing. || Billing's owner is Alice.
Never commit .env files. || Don't commit `.env` files.
Never commit generated code. || Generated code must not be committed.
The request timeout is 30 seconds. || The timeout for requests is 30s.
Retry uploads three times. || Uploads are retried 3 times.
Use pnpm, not npm. || We use pnpm instead of npm.
Run `make lint` before every commit. || Before each commit, always run make lint.
The database config lives in ./conf/db.yaml. || The DB configuration is kept in `conf/db.yaml`
The cache holds 10,000 entries. || Note that the cache holds 10000 entries.
Tracing is disabled in production. || In prod, tracing is turned off.
We migrated from MySQL to Postgres. || We migrated to PostgreSQL from MySQL.
The cache holds 5 entries. || 5 entries are held in the cache.
Ada must approve schema changes. || Schema changes need Ada's approval.
Tests fail if Kafka is down. || When Kafka is down, tests fail.
Deploys need the VPN. || FYI deploys require the VPN
The gateway has port 80. || The port of the gateway is 80.
The importer retries failed uploads 5 times. || Failed uploads are retried 5 times by the importer.
Backups run nightly. || Backups run every night.
The API is rate-limited per user. || **Important:** the API is rate limited per user
Tests need Docker running. || Keep in mind that tests need Docker running, as discussed.
Session cookies expire after 14 days. || Session cookies expire in 14 days
We use ruff for linting. || Linting is done with ruff.
The limiter allows 100 requests per minute. || The limiter allows 100 requests/minute.
The cache for billing holds 5 entries. || 5 entries are held in the billing cache.
Late jobs are skipped by the nightly build runner. || The runner for the nightly build skips late jobs.
The proxy routes are defined in a.yaml. || a.yaml defines the routes for the proxy.
The export is flaky. || Note to self: the export is flaky (again).
The job skips failed uploads. || Failed uploads are skipped by the job.
The gateway times out after 30 seconds. || After 30 seconds the gateway times out.
Branches are deleted after merging. || After merging we delete branches.
The backup of the orders database starts at 02:30. || The orders database backup kicks off at 02:30.
Maria owns the export pipeline. || Export pipeline owner: Maria
The notifier sends its metrics to Datadog. || Metrics from the notifier go to Datadog.
The parser tests live in tests/parser. || You can find the parser tests under tests/parser.
The indexer reads its config from a.yaml. || The indexer loads its settings from a.yaml.
The entry point of the CLI is main.py. || The CLI entrypoint is main.py.
The worker needs libvips installed. || The worker needs libvips to be installed.
部署前必须运行测试。 || 部署前必须运行测试
Die Tests laufen nur unter Linux. || die Tests laufen  nur unter Linux!
"""
DIFFERENT = """
The port is 8080. || The port is 8081.
We use Python 3.1. || We use Python 3.11.
The offset is -5. || The offset is 5.
The timeout is 30 seconds. || The timeout is 30 ms.
The timeout is 30 seconds. || The timeout is 30 minutes.
The billing service uses Redis. || The search service uses Redis.
The billing service uses Redis. || The billing admin service uses Redis.
The billing service uses Redis. || The billing service does not use Redis.
The billing service uses Redis. || The billing service used to use Redis.
The billing service restarts nightly. || The billing file restarts nightly.
Keys are in conf/a.yaml. || Keys are in conf/b.yaml.
Keys are in conf/a.yaml. || Keys are in /conf/a.yaml.
Ask William about releases. || Ask Williams about releases.
Ask Will about releases. || Ask about releases.
Use plan A for outages. || Use plan B for outages.
Host svc-a is the primary. || Host svc is the primary.
Never drop the user table. || Never drop the users table.
Run `make test` first. || Run `make tests` first.
Pass -v to the linter. || Pass -V to the linter.
The gateway calls the ledger. || The ledger calls the gateway.
The gateway uses the ledger. || The ledger depends on the gateway.
The gateway uses the ledger. || The ledger runs on the gateway.
Ada must approve Bo. || Bo must approve Ada.
The payments gateway needs the ledger. || The ledger needs the payments gateway.
The outer box has the key. || The key has the outer box.
The blue pool is in the eu zone. || The eu zone is in the blue pool.
Billing imports types from search. || Types are imported from billing by search.
Ada pings Bo twice. || Ada is pinged twice by Bo.
Alice reviews Bob. || Alice is reviewed by Bob.
Use tabs, not spaces. || Use spaces, not tabs.
Prefer pnpm over npm. || Prefer npm over pnpm.
We migrated from MySQL to Postgres. || We migrated from Postgres to MySQL.
Copy dumps to S3. || Copy dumps from S3.
Run migrations before deploying. || Run migrations after deploying.
Before deploying, run migrations. || Run deploys before migrations.
Billing has port 80 and search has port 90. || Billing has port 90 and search has port 80.
Run `cp a.txt b.txt` once. || Run `cp b.txt a.txt` once.
The fallback order is eu, asia, africa. || The fallback order is asia, africa, eu.
Node must be >= 20. || Node must be <= 20.
The parser is written in C++. || The parser is written in C#.
Debugging is on. || Debugging is off.
Telemetry is opt-in. || Telemetry is opt-out.
Build with Docker. || Build without Docker.
Staging: the port is 80. || Production: the port is 80.
The product database is slow. || The production database is slow.
The job runs in 5 minutes. || The job runs every 5 minutes.
The job runs for 5 minutes. || The job runs in 5 minutes.
You may skip the linter. || You must skip the linter.
Releases are approved by admins. || Releases are approved for admins.
Staging is reset on Sunday. || Is staging reset on Sunday?
Admins read the logs. || Admins write the logs.
Logs are kept in Loki. || Logs are kept in Loki, and traces too.
The US region is slow. || The region is slow.
The UI is in Go. || The UI is in Rust.
The cron box was on Debian. || The cron box is on Debian.
The audit log will be encrypted. || The audit log is encrypted.
The cache should be cleared on deploy. || The cache is cleared on deploy.
The proxy blocked uploads. || The proxy blocks uploads.
Previously, backups run nightly. || Backups run nightly.
We will drop Python 3.9. || We dropped Python 3.9.
The client has a timeout. || The client had a timeout.
The job must not run twice. || The job need not run twice.
The disk is too small. || The disk is small.
The SDK is for Go. || The SDK is in Go.
Ada has a key to the vault. || Ada has a key in the vault.
The cache for billing calls search. || The billing cache is called by search.
The cache for billing calls search. || Search calls the billing cache.
The cache for billing calls the index for search. || The search index calls the billing cache.
My laptop has Docker. || Their laptop has Docker.
Not all jobs are idempotent. || No jobs are idempotent.
The tests don't always pass on Windows. || The tests never pass on Windows.
Billing imports types from search. || Search imports types from billing.
Billing builds indexes for search. || Search builds indexes for billing.
Migrate billing admin before search. || Migrate billing before search admin.
The search job calls billing-v2. || The billing-v2 job calls search.
The owner of search is billing. || The owner of billing is search.
Billing owns search. || Billing's owner is search.
Billing hosts search. || Billing is hosted in search.
Billing hosts search. || Billing lives in search.
Billing needs search. || Billing is required for search.
Billing replaces search. || Billing is replaced with search.
Billing is generated from search. || Search is generated by billing.
From search, billing reads its config. || From billing, search reads its config.
Migrate search sync before search. || Migrate search before search sync.
We migrated from Postgres. || We migrated Postgres.
We migrated to Postgres. || We migrated Postgres.
Mail from the admin is archived. || Mail for the admin is archived.
The proxy is blocked from the VPN. || The proxy is blocked by the VPN.
The cache is restored from the backup. || The cache restores the backup.
The load timeout is 5 seconds. || The read timeout is 5 seconds.
Events from billing go to search. || Events from search go to billing.
After the backup the job runs. || After the job the backup runs.
The order service calls the ledger. || The ledger calls the order service.
部署前必须运行测试。 || 部署前不必运行测试。
Die Tests laufen unter Linux. || Die Tests laufen nicht unter Linux.
"""
DISAGREE = """
The billing service listens on port 8080. || The billing service runs on port 9090.
The billing service uses Redis. || The billing service no longer uses Redis.
Always squash commits. || Never squash commits.
Use tabs, not spaces. || Use spaces, not tabs.
Tracing is enabled in production. || Tracing is disabled in production.
Staging is reset every Sunday. || Staging is reset every Monday.
The ledger is owned by Alice. || The ledger is owned by Bob.
The request timeout is 30 seconds. || The request timeout is now 60 seconds.
The default branch is master. || The default branch is main.
We use yarn as the package manager. || We use pnpm as the package manager.
We use npm for packages. || We now use pnpm instead of npm for packages.
"""
BOTH_HOLD = """
The billing service listens on port 8080. || The search service listens on port 8080.
The billing service listens on port 8080. || The search service listens on port 9090.
Never commit .env. || Never commit dist/app.js.
Alice reviews the migrations. || Alice reviews the dashboards.
"""


@pytest.mark.parametrize(("one", "other"), pairs(SAME))
def test_another_wording_is_the_same(one, other):
    assert likeness.same(one, other) and likeness.same(other, one)
    assert likeness.duplicates([one, "Something else entirely.", other]) == [[0, 2]]


@pytest.mark.parametrize(("one", "other"), pairs(DIFFERENT) + pairs(DISAGREE) + pairs(BOTH_HOLD))
def test_another_number_name_path_role_or_negation_is_another_fact(one, other):
    assert not likeness.same(one, other) and not likeness.same(other, one)


@pytest.mark.parametrize(("one", "other"), pairs(DISAGREE))
def test_a_reversal_is_a_conflict(one, other):
    assert likeness.conflicts([one, other]) == {(0, 1)}


@pytest.mark.parametrize(("one", "other"), pairs(BOTH_HOLD) + pairs(SAME))
def test_facts_that_can_both_hold_are_no_conflict(one, other):
    assert likeness.conflicts([one, other]) == set()


def test_a_list_of_like_facts_is_no_quarrel():
    assert likeness.conflicts([f"The firewall opens port {port}." for port in range(80, 90)]) == set()


def test_a_fuller_note_is_only_an_overlap():
    texts = ["Staging is reset on Sunday.", "The staging database is reset on Sunday."]
    assert (likeness.duplicates(texts), likeness.overlaps(texts)) == ([], {(0, 1)})


@given(st.text(), st.text(alphabet="ab1 .,:`'-*()/", max_size=40))
def test_any_text_is_itself_and_not_itself_with_another_number(prose, marks):
    text = f"{prose} {marks}"
    assert likeness.same(text, text)
    assert not likeness.same(f"Port 71 {text}", f"Port 72 {text}")
    likeness.conflicts([text, marks, prose])


@pytest.mark.parametrize("family", [each for group in FAMILIES.values() for each in group if each.value == "subject"])
@pytest.mark.parametrize("names", [("billing", "search"), ("search sync", "search"), ("billing admin", "ledger")])
def test_no_wording_is_the_same_as_one_with_its_two_subjects_swapped(family, names):
    straight, swapped = ([text.format(s=s, v=v) for text in family.wordings] for s, v in (names, names[::-1]))
    assert [pair for pair in product(straight, swapped) if likeness.same(*pair)] == []
