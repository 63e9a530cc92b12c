"""Short ways to fill a project with files and search them."""

import os

from tests.support.index import hits


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def paths(query, **options):
    return [os.path.relpath(hit.origin) for hit in hits(query, **options)]
