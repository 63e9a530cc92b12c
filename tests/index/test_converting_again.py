import json

from memex import db
from memex.extract import notebook
from memex.extract.page import Page
from memex.index import tables
from memex.index.adding import index_paths
from memex.lookup.search import search
from tests.support.index import here


def test_a_notebook_that_an_earlier_converter_indexed_gains_its_results(project, monkeypatch):
    cell = {"cell_type": "code", "source": "train()", "outputs": [{"output_type": "stream", "text": "otter 0.93"}]}
    (project / "a.ipynb").write_text(json.dumps({"cells": [cell]}))
    with monkeypatch.context() as earlier:
        earlier.setattr(tables, "SCHEMA", db.Schema(tables.SCHEMA.migrations[:1]))
        earlier.setattr(notebook, "to_markdown", lambda _: Page("", "train()\n"))
        index_paths(here(), ["a.ipynb"])
        assert "0.93" not in search(here(), ["otter"]).text
    assert "otter 0.93" in search(here(), ["otter"]).text
