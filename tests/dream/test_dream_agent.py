"""What a dream takes back from an agent. A shell script stands in for its CLI."""

import os

import psutil
import pytest

from memex.dream import answers
from memex.errors import ConfigError
from memex.memory import remembering
from memex.memory.storage import notes
from tests.support.dreams import dream, faults, files, history, is_clean, live, now_at, plant, stand_in_agent, type_in
from tests.support.memory import at, found, kept, remember
from tests.support.programs import MEMEX


def mark(note, line):
    return f"for f in notes/*{note.id}.md; do awk 'NR == 2 {{ print \"{line}\" }} 1' $f >x && mv x $f; done"


def test_the_agent_gets_the_skill_and_the_work_and_its_judgement_lands(project, configure):
    old, new = plant(project, "The gateway has port 80.", days_ago=2), plant(project, "The gateway has port 90.")
    type_in(project, "that flag is pointless on this board")
    prompt = stand_in_agent(configure, f"{mark(old, f'superseded-by: {new.id}')}\necho 'Skip the flag.' >inbox/a.md")
    result = dream(project)
    assert (result.run.agent, result.run.triage, live(project)) == ("used", 0, ["Skip the flag.", new.text])
    assert all(part in prompt.read_text() for part in ("# Dreaming", "much alike", old.text, "flag is pointless"))
    assert [subject.split()[0] for subject in history(project)] == ["Dream", "Keep"] and faults(project) == []


def test_the_agent_can_let_notes_stand(project, configure):
    old = plant(project, "The billing queue is in Redis.", days_ago=2)
    plant(project, "The billing queue is in Kafka.")
    assert dream(project).run.triage == 1
    stand_in_agent(configure, "grep -o 'q[0-9a-f]\\{7\\}' ~/prompt >dismissed.tsv")
    assert (dream(project).run.triage, notes.doubt(now_at(project, old))) == (0, "")


def test_a_note_that_the_agent_rewords_keeps_its_old_words_in_the_archive(project, configure):
    note = remember(project, "The walrus is on Orion.")
    stand_in_agent(configure, "for f in notes/*.md; do echo 'Orion hosts the big seal.' >$f; done")
    dream(project)
    assert now_at(project, note).text == "Orion hosts the big seal."
    assert found(project, "walrus") == ["Orion hosts the big seal.", note.text]
    remembering.forget(at(project), note.id)
    assert kept(project) == []


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("echo '- Read [this](hubs/nowhere.md)' >>ROUTING.md", "broken link"),
        ("seq -f '- A rule that goes on and on, number %g' 400 >>CORE.md", "over its budget"),
        ("rm notes/*.md", "would be lost"),
        ("for f in notes/*.md; do : >$f; done", "would be lost"),
        ("echo '# Rules' >CORE.md", "would be lost"),
        ("ln -s ~/prompt notes/link.md", "no links"),
        ("ln -s ~ notes/folder", "no links"),
        ("mkdir .git", ".git"),
        ("echo 'kind: general' >bank.yaml", "bank.yaml"),
        ("mkdir logs; echo 'Did things.' >logs/a.md", "only notes"),
        ("echo 'Our staging database is on Orion, as before.' >inbox/a.md", "forgotten note is back"),
        ("echo 'Ask a.c.m.e first.' >inbox/a.md", "deny-listed"),
        ("echo 'Use ghp_" + "a1B2c3D4e5F6" * 3 + "' >inbox/a.md", "a secret"),
    ],
)
def test_work_that_breaks_a_check_is_rolled_back(project, configure, script, reason):
    remember(project, "Otters swim.")
    remember(project, "When in doubt, ask.", kind="rule")
    remembering.forget(at(project), remember(project, "The staging database is on Orion.").id)
    stand_in_agent(configure, script, '[gates]\ndeny_words = ["Acme"]')
    before = files(project).files, history(project)
    run = dream(project).run
    assert (run.outcome, run.agent) == ("rolled-back", "rejected") and reason in run.summary
    assert (files(project).files, history(project)) == before and is_clean(project)


def test_an_agent_that_errs_again_does_not_stop_the_mechanical_pass(project, configure):
    remember(project, "Always pin the compiler version.")
    stand_in_agent(configure, "rm notes/*.md")
    assert [dream(project).run.outcome for _ in range(2)] == ["rolled-back", "landed"]
    assert live(project) == ["Always pin the compiler version."]


@pytest.mark.parametrize(
    ("script", "said"),
    [("echo 'Half done.' >inbox/a.md; echo 'Not signed in' >&2; exit 3", "Not signed in"), ("rm ~/agent; exit 1", "1")],
)
def test_when_the_agent_fails_the_mechanical_pass_lands_and_the_rest_is_queued(project, configure, script, said):
    texts = [plant(project, f"The gateway has port {port}.", days_ago=1 / port).text for port in (80, 90)]
    stand_in_agent(configure, script)
    result = dream(project)
    assert (result.run.outcome, result.run.agent, result.run.triage, live(project)) == ("landed", "failed", 1, texts)
    assert said in result.remarks[0] and dream(project).run.agent == "failed"


def test_an_agent_that_hangs_is_ended_with_its_children(project, configure, home):
    remember(project, "Otters swim.")
    stand_in_agent(configure, "sleep 600 & echo $! >~/child; wait", "agent_timeout = 2")
    assert "agent_timeout" in dream(project).remarks[0]
    child = int((home / "child").read_text())
    assert (
        not psutil.pid_exists(child)
        or psutil.Process(child).status() == "zombie"
        or psutil.Process(child).wait(30) is None
    )


def test_what_is_written_or_forgotten_during_a_dream_stands(project, configure):
    gone = remember(project, "The walrus lives on Orion.")
    remember(project, "Otters swim.")
    stand_in_agent(
        configure,
        f"""echo '- When judging, be fair.' >>CORE.md
        echo 'The walrus lives on Orion, it seems.' >inbox/a.md
        cd {project}
        {MEMEX} memory remember 'When in doubt, ask.' --kind rule
        {MEMEX} memory remember 'Written meanwhile.'
        {MEMEX} memory forget {gone.id}""",
    )
    assert dream(project).run.agent == "used"
    assert set(kept(project)) == {"Otters swim.", "When judging, be fair.", "When in doubt, ask.", "Written meanwhile."}
    assert faults(project) == [] and is_clean(project)


def test_the_rem_pass_comes_weekly_and_its_lessons_stay_in_the_project(project, configure):
    for text in ("Otters swim.", "Deploys need VPN.", "Tabs are wide.", "Caches hide bugs."):
        plant(project, text, days_ago=8)
    lesson = "printf -- '---\\nkind: lesson\\n---\\nMeasure first.' >inbox/a.md"
    prompt = stand_in_agent(configure, f"grep -q 'Is there a general lesson' ~/prompt && {lesson}; true")
    dream(project)
    assert kept(project, "lesson") == ["Measure first."]
    plant(project, "Something new.")
    dream(project)
    assert "Is there a general lesson" not in prompt.read_text() and answers.questions(at(project)) == []


def test_no_agent_runs_unless_the_user_configured_it(project, configure, home):
    remember(project, "Otters swim.")
    prompt = stand_in_agent(configure, "true")
    os.rename(home / ".config/memex/config.toml", project / ".memex.toml")
    assert dream(project).run.agent == "none" and not prompt.exists()
    configure('[dream]\nagent = "cursor"')
    with pytest.raises(ConfigError, match="claude-code or codex"):
        dream(project)
