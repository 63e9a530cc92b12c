import importlib.util
import sys

import pytest

from memex import index
from memex.errors import ConfigError
from memex.index.finding import embedding
from tests.support.index import hits, put, snippets
from tests.support.programs import OUTER_ENV, memex

needs_extra = pytest.mark.skipif(not importlib.util.find_spec("onnxruntime"), reason="needs the semantic extra")


def test_without_the_extra_the_setting_says_what_to_install(configure, monkeypatch):
    configure('[search]\nsemantic = true\nmodel = "/nowhere"\n')
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    put("text")
    with pytest.raises(ConfigError, match=r"memex\[semantic\]"):
        hits("text")


@needs_extra
def test_a_folder_without_a_model_is_named(home):
    with pytest.raises(ConfigError, match=r"has no model\.onnx"):
        embedding.load(str(home))


@pytest.mark.slow
@needs_extra
def test_a_model_from_the_hub_or_a_folder_finds_what_shares_no_word(project, home, configure):
    for text in ("The physician prescribed antibiotics.", "Compilers emit object files.", "数据库连接池"):
        put(text)
    put("A doctor gave medicine to another user.", project="user:1")
    assert snippets("doctor medicine") == []
    configure("[search]\nsemantic = true\n")
    hub = {name: value for name, value in OUTER_ENV.items() if name.startswith(("HF_HUB_", "SSL_", "REQUESTS_"))}
    assert "physician" in memex("search", "doctor medicine", env=hub, timeout=600).out
    (folder,) = home.glob(".cache/huggingface/hub/*/snapshots/*")
    configure(f'[search]\nsemantic = true\nmodel = "{folder}"\n')
    assert snippets("doctor medicine") == ["The physician prescribed antibiotics."]
    assert snippets("doctor -antibiotics") == []
    assert snippets("连接池") == ["数据库连接池"]
    index.remove(index.Scope())
    assert snippets("doctor medicine") == []
