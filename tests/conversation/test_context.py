import itertools
import re
import time
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memex import index
from memex.conversation import database, salience, timeline
from memex.conversation.chat_user import ChatUser
from memex.conversation.context import Request, opened
from memex.conversation.message import ASSISTANT, FRAMING, TOOL, USER, Message
from memex.text.budget import estimate_tokens
from tests.support.programs import OUTER_ENV, memex

ADA = ChatUser(Path("/"), user="ada", session="one")
clock = itertools.count(int(time.time()) - 100_000)


def said(role, text, **more):
    return Message(role, text, next(clock), **more)


def chatter(turns):
    pairs = (((USER, f"Now hill {n}."), (ASSISTANT, f"Hill {n} is green and steep. " * 8)) for n in range(turns))
    return [said(*each) for pair in pairs for each in pair]


def assemble(history, budget=4000, prompt="Go on.", person=ADA):
    with opened(person) as conversation:
        return conversation.assemble(Request(history, budget, prompt))


def keep(messages, **options):
    with opened(ADA) as conversation:
        return conversation.keep(messages, **options)


def compact(budget, **options):
    with opened(ADA) as conversation:
        return conversation.compact(budget, **options)


def test_a_conversation_under_the_threshold_is_left_as_it_is():
    context = assemble(chatter(35), prompt="What about hill 3?")
    assert (context.start, context.opening, context.recalled, context.abridged) == (0, "", "", {})


def test_the_prefix_changes_only_at_a_compaction_which_comes_at_the_threshold():
    history, last, compactions = chatter(150), None, 0
    for end in range(2, len(history), 2):
        context = assemble(history[:end])
        assert context.tokens <= 3000
        if context.compaction:
            compactions += 1
            assert context.compaction.before > 3000 and context.tokens < 1600
        elif last:
            assert (context.opening, context.start, context.opened_at) == (last.opening, last.start, last.opened_at)
        last = context
    assert 3 <= compactions <= 6


def test_extracts_begin_with_the_first_request_and_their_refs_read_as_the_originals():
    task = "Plan the move to Lisbon. " + "There is a great deal to think about. " * 30
    context = assemble([said(USER, task), *chatter(80)])
    ref = re.search(r"Plan the move.*\[more in (\w+)\]", context.opening)[1]
    assert index.read(ref).text == task


@pytest.mark.parametrize(
    ("fact", "question"),
    [
        ("The staging host is db-7f3a.internal.", "connect to db-7f3a.internal"),
        ("I adopted a greyhound called Biscuit.", "What is my greyhound called?"),
        ("我的护照放在书房的抽屉里。", "我的护照在哪里？"),
        ("Мой поезд уходит в пятницу.", "Когда уходят поезда?"),
        ("Padding goes here. " * 400 + "The vault opens with 4417. " + "More padding. " * 400, "What opens the vault?"),
    ],
)
def test_a_compacted_fact_is_recalled_when_it_is_wanted_and_not_otherwise(fact, question):
    history = [*chatter(5), said(USER, fact), *chatter(80)]
    assert (fact if len(fact) < 100 else "opens with 4417") in assemble(history, prompt=question).recalled
    assert assemble(history, prompt="Thanks, please continue.").recalled == ""
    assert assemble(history, prompt="Who wrote Middlemarch?").recalled == ""


def test_an_answer_is_found_by_the_question_before_it_and_a_day_by_its_date():
    dated = Message(USER, "Went kayaking.", 1_683_550_000)
    history = [dated, said(ASSISTANT, "Which instrument do you play?"), said(USER, "The oboe."), *chatter(80)]
    assert "The oboe." in assemble(history, prompt="What instrument do I play?").recalled
    assert "kayaking" in assemble(history, prompt="What happened on 8 May 2023?").recalled


def test_a_person_named_like_a_month_is_not_a_month():
    april = time.mktime((time.localtime().tm_year - (time.localtime().tm_mon < 5), 4, 10, 12, 0, 0, 0, 0, -1))
    history = [Message(USER, "Went kayaking.", april), *chatter(80)]
    assert assemble(history, prompt="What did April say?").recalled == ""
    assert "kayaking" in assemble(history, prompt="What happened in April?").recalled


def test_a_needle_brings_little_hay():
    history = [said(USER, "The alarm code is ZX-4471."), *chatter(300)]
    recalled = assemble(history, 100_000 // 8, "What is the alarm code?").recalled
    assert "ZX-4471" in recalled and estimate_tokens(recalled) < 700


def test_a_question_on_a_new_subject_is_not_buried_in_chance_matches():
    history = [said(USER, "We should build a shed."), *chatter(150)]
    assert estimate_tokens(assemble(history, prompt="Why does the build fail on main?").recalled) < 100


def test_a_model_that_cannot_be_loaded_leaves_recall_by_words(configure):
    configure('[search]\nsemantic = true\nmodel = "/nowhere"')
    assert "orange" in assemble([said(USER, "My bicycle is orange."), *chatter(80)], prompt="My bicycle?").recalled


@pytest.mark.slow
def test_with_a_model_a_message_is_recalled_by_its_meaning(configure):
    pytest.importorskip("onnxruntime")
    history = [said(USER, "The physician prescribed antibiotics."), *chatter(25), said(ASSISTANT, "Hills. " * 2000)]
    assert assemble(history, prompt="Which doctor gave medicine?").recalled == ""
    configure("[search]\nsemantic = true")
    hub = {name: value for name, value in OUTER_ENV.items() if name.startswith(("HF_HUB_", "SSL_", "REQUESTS_"))}
    memex("memory", "index", env=hub, timeout=600)
    (folder,) = Path.home().glob(".cache/huggingface/hub/*/snapshots/*")
    configure(f'[search]\nsemantic = true\nmodel = "{folder}"')
    assert "physician" in assemble(history, prompt="Which doctor gave medicine?").recalled


def test_a_message_too_long_for_the_budget_keeps_both_ends_and_names_its_ref():
    paste = said(USER, "Start. " + "word " * 9000 + "What now?")
    context = assemble([*chatter(3), paste], prompt="")
    (text,) = context.abridged.values()
    assert text.startswith("Start.") and text.endswith("What now?") and context.tokens <= 4000
    assert index.read(re.search(r'ref="(\w+)"', text)[1]).text == paste.text


def test_compact_works_on_demand_by_force_and_to_a_target():
    keep(history := chatter(60))
    assert compact(100_000) is None
    forced = compact(100_000, force=True)
    assert forced.after < forced.before * 0.7
    assert assemble(history, 100_000).tokens == forced.after
    assert compact(100_000, target=600).after == assemble(history, 100_000).tokens <= 600
    keep(chatter(60))
    assert compact(4000).after < 2000


def test_a_reset_that_nobody_announced_drops_the_extracts_and_keeps_the_memory():
    assert assemble([said(USER, "My bicycle is orange."), *chatter(80)]).opening
    context = assemble(chatter(1), prompt="What colour is my bicycle?")
    assert context.opening == "" and "orange" in context.recalled


def test_each_message_is_stored_once_however_it_arrives():
    turn = [said(USER, "Yes."), said(USER, "Yes."), said(ASSISTANT, "HEARTBEAT_OK", quiet=True)]
    assert keep(turn[:1]) == 1
    assert keep(turn, turn="t") == 2
    assert keep([replace(turn[0], at=5)], turn="t") is None
    assemble(turn)
    assert timeline.users() == {"ada": 3}


def tool_turn():
    call, at = said(ASSISTANT, "[call exec]", calls=("a", "b")), next(clock)
    results = [Message(TOOL, f"Zebra {id} is well.\n" * 50, at, answers=id) for id in call.calls]
    return [said(USER, "Check on the zebras."), call, *results]


@pytest.mark.parametrize("is_seen_early", [False, True])
def test_a_turn_is_stored_once_though_the_host_decorates_it_before_and_prunes_it_after(is_seen_early):
    turn = tool_turn()
    if is_seen_early:
        assemble([replace(turn[0], text=f"[Fri 07:00] {turn[0].text}"), *turn[1:]], prompt="")
    keep(turn, turn="t")
    assemble([*turn[:2], *(replace(result, text="[cleared]") for result in turn[2:])])
    assert timeline.users() == {"ada": 4}


def test_a_heartbeat_that_called_tools_is_not_offered_unasked():
    assemble(turn := tool_turn(), prompt="")
    assert "Zebra" in assemble([], prompt="How is the zebra?").recalled
    keep([replace(message, quiet=True) for message in turn], turn="t")
    assert assemble([], prompt="How is the zebra?").recalled == ""


@pytest.mark.parametrize("at", [0.0, 1_700_000_000.0])
def test_the_same_words_twice_in_a_turn_are_two_messages(at):
    turn = [Message(USER, "Yes.", at)] * 2
    assert (keep(turn), keep(turn)) == (2, 0)
    assemble(turn)
    assert timeline.users() == {"ada": 2}


def test_a_secret_is_masked_on_disk_and_in_recall(data):
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    history = [said(USER, f"The deploy token is {secret}"), *chatter(80)]
    assert "The deploy token is [masked" in assemble(history, prompt="What is the deploy token?").recalled
    assert not [file for file in data.rglob("*") if file.is_file() and secret.encode() in file.read_bytes()]


@pytest.mark.parametrize("lost", ["timeline.sqlite*", "*.sqlite*", "nothing"])
def test_all_is_there_after_the_indexes_are_lost_or_rebuilt(data, lost):
    history = [said(USER, "My bicycle is orange."), *chatter(60)]
    keep(history, turn="t")
    before = assemble([], prompt="What colour is my bicycle?").recalled
    for file in data.glob(lost):
        file.unlink()
    if lost == "nothing":
        assert timeline.rebuild() == len(history)
    assert "orange" in before and assemble([], prompt="What colour is my bicycle?").recalled == before
    assert keep(history, turn="t") is None and database.path().exists()


def test_a_turn_cut_short_between_its_two_writes_is_whole_after_the_retry(monkeypatch):
    turn = chatter(2)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(timeline.Timeline, "_insert", lambda *_: 1 / 0)
        keep(turn, turn="t")
    assert keep(turn, turn="t") == timeline.users()["ada"] == 4


steps = st.lists(
    st.tuples(st.sampled_from([USER, ASSISTANT, TOOL]), st.sampled_from([1, 10, 80, 900]), st.integers(1, 3)),
    min_size=1,
    max_size=14,
)


@settings(max_examples=40)
@given(steps, st.lists(st.integers(1, 3000), min_size=1, max_size=3), st.sampled_from(["", "Which word was it?"]))
def test_a_context_fits_its_budget_and_no_call_is_parted_from_its_result(steps, budgets, prompt):
    history, person = [], replace(ADA, session=str(next(clock)))
    for role, words, count in steps:
        calls = tuple(f"c{next(clock)}" for _ in range(count)) if role == TOOL else ()
        history.append(said(ASSISTANT if calls else role, "word 字 " * words, calls=calls))
        history += [said(TOOL, "output " * words, answers=call) for call in calls]
    for budget in budgets:
        context = assemble(history, budget, prompt, person)
        kept = history[context.start :]
        texts = [context.abridged.get(at, message.text) for at, message in enumerate(kept, context.start)]
        texts += filter(None, (context.opening, context.recalled))
        assert sum(estimate_tokens(text) + FRAMING for text in texts) == context.tokens
        assert context.tokens <= budget or (len(kept) == 1 and budget < 300)
        assert {call for message in kept for call in message.calls} == {m.answers for m in kept if m.role == TOOL}
        assert context.recall_at == len(history) or history[context.recall_at].role != TOOL


def test_a_request_stays_word_for_word_while_its_turn_is_compacted():
    steps = "".join(f"\n{n}. Leave the table ledger_{n} alone, and say so." for n in range(12))
    history = [*chatter(2), said(USER, f"Migrate the billing service.{steps}")]
    for overflow in range(2):
        for n in range(8):
            call = f"{overflow}-{n}"
            history += [said(ASSISTANT, f"[call {call}]", calls=(call,)), said(TOOL, f"{call} " * 2500, answers=call)]
        assemble(history, 100_000)
        assert compact(32_000, force=True)
        context = assemble(history, 32_000, prompt="Continue the current task.")
        assert context.start > 5 and all(step in context.opening for step in steps.splitlines())
        history.append(said(USER, "Continue the current task."))


def test_a_label_is_no_speaker():
    assert [salience.speaker_in(f"{word}: the gate is blue") for word in ("Ada", "Noted")] == ["Ada", ""]
