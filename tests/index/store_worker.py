"""A process that keeps writing to the store, and prints `WORD REF` for each write that was acknowledged.

python store_worker.py JOB NAME COUNT SITE
"""

import itertools
import sys
from pathlib import Path

import anyio

from memex import db, db_pool, paths
from memex import index as kb
from memex.caller import Caller
from memex.execute.calls import execute
from memex.fetch.one_page import fetch
from memex.index import tables
from memex.index.adding import index_content, index_paths
from memex.lookup.search import search

CALLER = Caller(Path.cwd())
FILLER = "\n\n# More\n\nSome further text that makes the write take a while." * 40


def content(word):
    return index_content(CALLER, word + FILLER, source=word).text.split(" ref ")[1][:8]


def index(word):
    Path(f"{word}.md").write_text(word + FILLER)
    index_paths(CALLER, [f"{word}.md"])
    index_content(CALLER, FILLER, source="again and again")
    return kb.find(CALLER.project.id, str(Path.cwd() / f"{word}.md")).ref


def page(word):
    return fetch(CALLER, f"{sys.argv[4]}/page?{word}").ref


def run(word):
    ref = anyio.run(execute, CALLER, "shell", f"echo {word}; seq 2000").ref
    search(CALLER, [word])
    return ref


def migration(word):
    """Lose the database, so that it is made, migrated and rebuilt; then migrate it as a later release would."""

    def later(connection):
        connection.execute("ALTER TABLE documents ADD COLUMN later TEXT")
        connection.execute("CREATE INDEX later ON passages (heading)")

    db_pool.close_idle()
    (paths.data_dir() / "kb.sqlite").unlink(missing_ok=True)
    ref = content(word)
    with db.connect(paths.data_dir() / "kb.sqlite", db.Schema([*tables.SCHEMA.migrations, later])):
        return ref


def both(word):
    ref = content(word)
    assert search(CALLER, [word]).hits[0].document.ref == ref
    return ref


if __name__ == "__main__":
    job, name, count = globals()[sys.argv[1]], sys.argv[2], int(sys.argv[3])
    print("ready", flush=True)
    sys.stdin.read()
    for number in range(count) if count else itertools.count():
        print(f"{name}n{number} {job(f'{name}n{number}')}\n", end="", flush=True)
