import pytest

from memex import index
from memex.index.adding import index_paths
from tests.support.index import here, hits, put

BODY = "".join(
    f"    step_{number} = max_size + tree  # remove the tree, up to the max safe size\n" for number in range(30)
)


@pytest.fixture(autouse=True)
def sources(project):
    (project / "trees").mkdir()
    (project / "trees/__init__.py").write_text(f"@traced\ndef remove_tree(path, force=False):\n{BODY}")
    (project / "other.py").write_text(f"def remove_tree(node):\n{BODY}")
    (project / "limits.py").write_text(f"MAX_SAFE_SIZE = 4096\n\nif True:\n{BODY}")
    uses = "    trees.remove_tree(MAX_SAFE_SIZE)\n" * 3
    (project / "uses.py").write_text("".join(f"def clean_{number}():\n{uses}\n" for number in range(40)))
    index_paths(here(), ["."], source="library")


@pytest.mark.parametrize(
    ("query", "opening"),
    [
        ("trees.remove_tree", "def remove_tree(path, force=False):"),
        ("where is `trees.remove_tree()` defined?", "def remove_tree(path, force=False):"),
        ("other.remove_tree", "def remove_tree(node):"),
        ("remove_tree", "def remove_tree("),
        ("MAX_SAFE_SIZE", "MAX_SAFE_SIZE = 4096"),
    ],
)
def test_a_name_finds_its_definition_first_and_shows_the_signature(query, opening):
    assert index.search(query, index.Scope([here().project.id]))[0].snippet.removeprefix("…\n").startswith(opening)


def test_a_definition_in_another_module_does_not_come_before_the_name_as_written():
    put("Call forest.remove_tree to clear it.")
    assert hits("forest.remove_tree")[0].snippet == "Call forest.remove_tree to clear it."


def test_the_snippet_shows_the_whole_name_rather_than_its_parts():
    put(f"It is set by maxTreeSize.\n\n{'Nothing else. ' * 40}\n\n{'The max tree size is big. ' * 20}")
    assert "maxTreeSize" in hits("maxTreeSize")[0].snippet


def test_an_entry_of_a_manual_is_shown_from_its_first_line():
    put(f"## `retries`\n\n* Default: 2\n\nHow many retries to make. {'Nothing else. ' * 60}")
    assert hits("retries")[0].snippet.startswith("* Default: 2")
