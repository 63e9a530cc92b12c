"""Short ways to fill and ask the knowledge base."""

from pathlib import Path

from memex import index
from memex.caller import Caller
from memex.lookup.search import search
from memex.store import runs


def here():
    return Caller(Path.cwd())


def put(text, origin=None, *, project=None, source="docs", kind=index.CONTENT):
    return index.put(index.Draft(project or here().project.id, origin or text[:200], source, kind, "", text))


def hits(query, **options):
    return search(here(), [query], **options).hits


def snippets(query, **options):
    return [hit.snippet for hit in hits(query, **options)]


def finished_run(output, *, project=None, command="make"):
    run = runs.start(project or here().project.id, command)
    run.stdout.write_bytes(output if isinstance(output, bytes) else output.encode())
    return runs.finish(run, 0)


def files_holding(folder, text):
    return [file for file in folder.rglob("*") if file.is_file() and text.encode() in file.read_bytes()]
