import pytest

import memex_rules
from memex.code.outline import definitions

EXAMPLES = [
    pytest.param(suffixes[0], example, id=suffixes[0])
    for file in memex_rules.load_files("languages")
    for suffixes in file.tables["grammars"].values()
    for example in file.entries("example")
]


def described(name, text):
    return [f"{one.kind} {one.name} {one.first}-{one.last}" for one in definitions(name, text)]


@pytest.mark.parametrize(("suffix", "example"), EXAMPLES)
def test_each_language_finds_the_definitions_of_its_examples(suffix, example):
    assert described(f"a{suffix}", example["source"]) == example["definitions"]
    assert described(f"a{suffix}", example["source"].replace("\n", "\r\n")) == example["definitions"]
