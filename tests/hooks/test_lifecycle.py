import json

from hypothesis import given
from hypothesis import strategies as st

from memex.caller import Caller
from memex.lookup.search import search
from memex.recap import rendering
from memex.recap.history import Happening
from memex.text.budget import estimate_tokens
from tests.support.hooks import after, answer, failure, payload

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "F6g7H8"


def say(text):
    return answer("userpromptsubmit", payload("prompt", prompt=text))


def use(tool, response=None, **arguments):
    answer("posttooluse", payload("post-bash", tool_name=tool, tool_input=arguments, tool_response=response or {}))


def after_compaction(**changes):
    context = answer("sessionstart", payload("start", source="compact", **changes))["additionalContext"]
    return context.partition("<memex-recap>")[2]


def test_a_start_with_no_memory_gives_only_the_advice(project):
    started = answer("sessionstart", payload("start"))["additionalContext"]
    assert started == answer("subagentstart", payload("start"))["additionalContext"]
    assert "memex_read" in started


def test_the_recap_holds_the_task_constraints_todos_files_failure_and_refs(project):
    say("Port the importer to async. Do not change the public API.")
    for turn in range(150):
        say(f"Now look at part {turn} of the importer and describe how it works in some detail.")
        if turn == 60:
            say("That is wrong, use httpx instead of aiohttp.")
    use("TodoWrite", todos=[{"content": "read it", "status": "completed"}, {"content": "port it", "status": "pending"}])
    use("TaskCreate", {"task": {"id": "1"}}, subject="write docs")
    use("TaskCreate", {"task": {"id": "2"}}, subject="tag a release")
    use("TaskUpdate", taskId="1", status="in_progress")
    use("TaskUpdate", taskId="2", status="completed")
    use("Edit", file_path=str(project / "src/importer.py"))
    answer("posttooluse", after("./dump", "row\n" * 4000))
    answer("posttooluse", failure("mypy src", "Exit code 1\nsrc/a.py:3: error: Missing return"))
    answer("posttooluse", failure("pytest tests/test_a.py", "Exit code 1\nFAILED test_a"))
    answer("posttooluse", failure("grep nothing a.py", "Exit code 1"))
    answer("posttooluse", after("cd . && pytest -q", "4 passed"))
    answer("posttooluse", after("mypy other", "Success"))

    shown = after_compaction()
    kept = ["Port the importer to async. Do not change the public API.", "use httpx instead of aiohttp", "part 149"]
    for fact in (
        *kept,
        "port it",
        "write docs",
        "- src/importer.py",
        "Still failing: mypy src",
        "Missing return",
        "./dump",
    ):
        assert fact in shown
    for gone in ("read it", "tag a release", "FAILED test_a"):
        assert gone not in shown
    assert estimate_tokens(shown) <= 1200
    assert after_compaction(session_id="another") == ""


def test_secrets_and_memexs_own_text_are_not_recorded(project, data):
    say(f"Deploy with {TOKEN}\n<memex-memory>\nan old note\n</memex-memory>")
    shown = after_compaction()
    assert "Deploy with" in shown
    assert "an old note" not in shown
    assert not any(TOKEN.encode() in file.read_bytes() for file in data.rglob("*") if file.is_file())


def test_what_was_compacted_away_is_searchable_and_fills_in_unrecorded_prompts(project, home):
    records = [
        {"type": "user", "message": {"content": "Rename the billing tables."}},
        {"type": "assistant", "message": {"content": [{"type": "text", "text": "The legacy schema is called heron."}]}},
        {"type": "user", "isCompactSummary": True, "message": {"content": "A summary."}},
    ]
    (transcript := home / "t.jsonl").write_text("\n".join(map(json.dumps, records)) + '\n{"type": "us')
    say("Keep the old names as views.")
    for _ in range(2):
        assert answer("precompact", payload("start", transcript_path=str(transcript))) == {}
    [hit] = search(Caller(project), ["legacy schema"], source="conversation").hits
    assert "heron" in hit.snippet
    assert "- Rename the billing tables.\n- Keep the old names as views.\n" in after_compaction()


def test_a_host_with_no_start_event_after_compaction_gets_the_recap_with_the_next_prompt(project):
    say("Tidy the changelog.")
    answer("precompact", payload("start"))
    assert "Tidy the changelog." in say("go on")["additionalContext"]
    assert say("go on") == {}


@given(st.lists(st.text(max_size=600), max_size=12), st.lists(st.text(max_size=200), max_size=30), st.integers(0, 1500))
def test_a_recap_never_exceeds_its_budget(prompts, items, budget):
    happened = {kind: [Happening(item, item, "r") for item in items] for kind in ("todo", "edit", "ref")}
    happened |= {"prompt": [Happening("", text) for text in prompts], "failure": [Happening("make", "".join(items))]}
    assert estimate_tokens(rendering.render(happened, budget, "Search for the rest.")) <= budget


def test_a_failure_stays_while_a_pipe_hides_that_it_failed_again(project):
    answer("posttooluse", failure("pytest", "Exit code 1\nFAILED test_a"))
    answer("posttooluse", after("pytest 2>&1 | tail -20", "FAILED test_a\n1 failed, 3 passed"))
    assert "Still failing: pytest" in after_compaction()
    answer("posttooluse", after("pytest 2>&1 | tail -20", "4 passed, 0 failed"))
    assert "Still failing" not in after_compaction()
