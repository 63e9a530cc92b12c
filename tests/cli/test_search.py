from tests.support.programs import memex, memex_json


def test_index_then_search_from_the_command_line(project):
    (project / "build.py").write_text('import os\n\n\ndef build():\n    """Pass --no-cache to start afresh."""\n')
    assert memex_json("index", ".", "--source", "code") == {"documents": 1, "sections": 2, "skipped": 0}
    (hit,) = memex_json("search", "--no-cache", "--limit", "3")
    assert memex("read", hit.pop("ref")).out.count("def build") == 1
    assert hit.pop("snippet").endswith('afresh."""')
    assert hit == {
        "source": "code",
        "origin": str(project / "build.py"),
        "heading": "build",
        "rank": 1,
        "lines": [4, 5],
    }


def test_standard_input_is_indexed_and_a_missing_path_is_one_line(project):
    assert "1 section" in memex("index", "-", stdin="an otter").out
    failed = memex("index", "nowhere", check=False)
    assert (failed.returncode, failed.err.count("\n")) == (1, 1)
