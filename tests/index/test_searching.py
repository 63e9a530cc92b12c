import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memex import index
from memex.index.finding import retrieval
from memex.lookup.search import search
from tests.support.index import here, hits, put, snippets

OTHERS = [
    "The user gets a name from the list, and retries at most twice.",
    "There is no path to join the cache of this os.",
    "C is a language, and so is Go.",
    "今天的天气很好，我们去公园。",
    "วันนี้อากาศดีมาก",
]


@pytest.mark.parametrize(
    ("text", "queries"),
    [
        ("Call getUserName first.", ["getUserName", "getusername", "get_user_name", "call user name"]),
        ("See parseHTTPResponse.", ["http response", "parse"]),
        ("Set max_retries to five.", ["max_retries", "maxRetries", "max"]),
        ("Pass --no-cache to rebuild.", ["--no-cache", "no-cache"]),
        ("Written in C++ mostly.", ["C++", "c++?"]),
        ("Written in C# mostly.", ["C#"]),
        ("Use os.path.join here.", ["os.path.join", "path.join()"]),
        ("Run find with -name to filter.", ["find -name"]),
        ("A well-known re-run.", ["well-known", "well known"]),
        ("Le café est naïf à Zürich.", ["cafe", "ZURICH", unicodedata.normalize("NFD", "naïf")]),
        ("Die Straße führt zu alten Häusern.", ["strasse", "Wo ist das Haus?"]),
        ("Ο δρόμος οδηγεί στην πόλη.", ["ΔΡΟΜΟΣ", "δρόμου"]),
        ("Ёлки растут в северных лесах.", ["елка", "Что растёт в лесу?"]),
        ("ذهب الطالب إلى المَدرسة", ["مدرسة", "بالمدرسة"]),
        ("लड़के किताबें पढ़ते हैं", ["किताब", "लड़का"]),
        ("Kitaplarımızı İstanbul'da bıraktık.", ["istanbul", "hangi kitap"]),
        ("Thủ đô của Việt Nam là Hà Nội.", ["thu do", "Thủ đô là gì?"]),
        ("使用Redis作为数据库连接池的缓存", ["数据库", "池", "redis", "什么是连接池？", '"连接池"']),
        ("用pandas处理IT部门的表", ["pandas", "What is IT?"]),
        ("データベースの接続をやり直す", ["接続", "ﾃﾞｰﾀﾍﾞｰｽ"]),
        ("데이터베이스에서 연결을 다시 시도합니다", ["데이터베이스", "연결은"]),
        ("การเชื่อมต่อฐานข้อมูลล้มเหลว", ["ฐานข้อมูล"]),
        (
            "The configuration will receive authentication.",
            ["configuraton", "recieve", "uathentication", "autentcation"],
        ),
        ("She bought two bicycles.", ["What did she buy?", "bicycle"]),
    ],
)
def test_a_query_finds_its_text_first(text, queries):
    for each in [*OTHERS, text]:
        put(each)
    assert {query: snippets(query)[:1] for query in queries} == {query: [text] for query in queries}


def test_a_phrase_must_occur_and_a_negated_term_must_not():
    for text in ("a connection pool for redis", "a connection pool for postgres", "a pool of one connection"):
        put(text)
    assert len(snippets('"connection pool"')) == 2
    assert snippets('"connection pool" -redis') == ["a connection pool for postgres"]
    assert snippets('pool -"connection pool"') == ["a pool of one connection"]
    assert snippets('"pool connection"') == []


def test_a_question_may_misquote():
    put("Ann read the book Nothing Is Ever Impossible.")
    reply = search(here(), ['Who read "nothing is impossible"?']).text
    assert "Ann read" in reply
    assert '"nothing is impossible" occurs nowhere; searched for its words.' in reply
    assert snippets('book "nothing is impossible"') == []


def test_a_synonym_counts_for_less_than_the_word():
    for text in ("Lock the file.", "Remove the file.", "Delete the file.", "An older directory."):
        put(text)
    assert snippets("delete file") == ["Delete the file.", "Remove the file.", "Lock the file."]
    (hit,) = hits("folder")
    assert (hit.snippet, hit.respelt) == ("An older directory.", {})


def test_many_to_many_is_not_filler():
    put("A link.")
    put("A many-to-many link has a table of its own.")
    assert "table" in snippets("What is a many to many link?")[0]


def test_a_heading_outweighs_a_mention():
    put("# Logging\n\nTimeouts are logged, like all else.\n\n# Timeouts\n\nFive seconds, unless it is set.\n")
    assert hits("timeouts")[0].heading == "Timeouts"


def test_words_that_stand_together_outweigh_words_far_apart():
    filler = " Nothing of note happens in this sentence." * 12
    put(f"The worker starts.{filler} The queue fills.{filler}", "apart")
    put(f"The worker queue fills.{filler} It starts.{filler}", "together")
    assert hits("queue of a worker")[0].origin == "together"


def test_common_words_still_find_their_section_in_a_large_index(monkeypatch):
    monkeypatch.setattr(retrieval, "SCORED", 20)
    monkeypatch.setattr(retrieval, "COUNTED", 30)
    put("".join(f"# {n}\n{'alpha' if n % 2 else 'beta'} filler{n % 3}\n" for n in range(200)) + "# Both\nalpha beta\n")
    assert hits("alpha beta")[0].heading == "Both"
    assert len(hits("alpha beta")) == 5


def test_rarity_is_judged_within_the_source_that_is_searched():
    put("".join(f"# Entry {n}\nunrelated\n" for n in range(2000)), "other", source="other")
    usual = "".join(f"# Configure network {n}\nconfigure the network\n" for n in range(60))
    put(f"{usual}# Clocks\nChoose a timezone. {'Nothing more to say. ' * 20}\n", "manual", source="manual")
    assert hits("configure network timezone", source="manual")[0].heading == "Clocks"


@pytest.mark.parametrize(
    ("filler", "answer", "query", "most"),
    [
        ("This sentence says little of use. ", "The lease expires after 40 days. ", "When does the lease expire?", 512),
        ("这句话没有任何用处。", "租约在四十天后到期。", "租约什么时候到期？", 128),
        ("ประโยคนี้ไม่มีประโยชน์เลย ", "สัญญาเช่าหมดอายุในสี่สิบวัน ", "สัญญาเช่าหมดอายุเมื่อไร", 384),
        ("x" * 99 + ",", "lease:40,", "lease", 512),
    ],
)
def test_the_snippet_holds_the_answer_within_its_limits(filler, answer, query, most):
    put(filler * 25 + answer + filler * 12)
    (snippet,) = snippets(query, budget=1500)  # too small a reply for a longer best snippet
    assert answer.strip() in snippet
    assert len(snippet) <= most
    assert len(snippet.split()) <= 64


def test_a_run_of_spaces_is_not_what_the_snippet_shows():
    put(f"```\notter{' ' * 200_000}heron\n{' ' * 200_000}stoat\n```")
    assert snippets("otter") == ["```\notter … heron\n … stoat\n```"]


def test_a_long_section_is_one_hit_and_is_read_whole():
    section = "# Long\n\n" + "A paragraph about otters, and their habits.\n\n" * 300
    put(f"{section}# Next\nmore")
    (hit,) = hits("otters")
    assert index.read(hit.ref).text == section


def test_private_projects_are_searched_only_by_name():
    put("the walrus of one user", project="user:1")
    put("the walrus of another project", project="other")
    put("the walrus of every project", project=index.GENERAL)
    assert snippets("walrus") == ["the walrus of every project"]
    assert len(snippets("walrus", scope="all")) == 2
    assert [hit.snippet for hit in index.search("walrus", index.Scope(["user:1"]))] == ["the walrus of one user"]


def test_another_project_lying_between_own_documents_is_not_shown():
    put("first walrus")
    put("foreign walrus narwhal", project="other")
    put("last walrus")
    assert sorted(snippets("walrus narwhal")) == ["first walrus", "last walrus"]


SYNTAX = [*'"-*():^ a\0\ud83d\u0301数ั', "AND", "NOT", "NEAR", "body", "C++"]


@given(st.lists(st.sampled_from(SYNTAX) | st.text(max_size=3)).map("".join))
def test_no_query_is_a_syntax_error(query):
    put("a body AND NOT near 数据 C++")
    assert len(index.search(query, index.Scope([here().project.id]))) <= 1
