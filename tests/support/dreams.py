"""Dreaming in this process, with notes of any age and transcripts as hosts write them."""

import json
import re
import time
from pathlib import Path

from memex.dream import answers
from memex.dream import commands as tool
from memex.dream.mechanical_pass import DAY
from memex.memory import checkouts
from memex.memory.navigation import audit
from memex.memory.storage import notes, tree
from tests.support.memory import at, bank_of
from tests.support.programs import git


def plant(folder, text, days_ago=0.0, kind="fact", **more):
    """Put a note into the inbox, as `remember` did that many days ago."""
    time.sleep(0.001)  # notes of the same millisecond would stand in the order of their random ids
    note = notes.Note(notes.new_id(), kind, text, round(time.time() - days_ago * DAY, 3), **more)
    note = note._replace(path=note.path or f"inbox/{notes.file_name(note)}")
    with (bank := bank_of(folder)).locked():
        bank.put(note)
    checkouts.remember(bank, folder)
    return note


def dream(folder, **options):
    """The result for the project's own bank."""
    return next(result for result in tool.dream(at(folder), **options) if result.bank == bank_of(folder))


def files(folder):
    return tree.load(bank_of(folder).path)


def now_at(folder, note):
    [found] = [each for each in files(folder).notes() if each.id == note.id]
    return found


def live(folder):
    return sorted(note.text for note in files(folder).live())


def offered(folder):
    """What waits for review."""
    return [question.notes[0].text for _, question in answers.to_review(at(folder))]


def faults(folder):
    return audit.inspect(files(folder)).faults


def history(folder):
    return git(bank_of(folder).path, "log", "--format=%s").splitlines()


def is_clean(folder):
    return not git(bank_of(folder).path, "status", "--porcelain")


def host_folder(folder):
    place = Path.home() / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(folder))
    place.mkdir(parents=True, exist_ok=True)
    return place


def type_in(folder, *contents, session="s1"):
    """Add user messages to a Claude Code transcript."""
    stamp = notes.timestamp(time.time())
    with (host_folder(folder) / f"{session}.jsonl").open("a") as file:
        for content in contents:
            record = {"type": "user", "cwd": str(folder), "timestamp": stamp, "message": {"content": content}}
            print(json.dumps(record), file=file)


def stand_in_agent(configure, script, more=""):
    """Configure a shell script as the agent's CLI. Its prompt is kept in the file that is returned."""
    program, prompt = Path.home() / "agent", Path.home() / "prompt"
    program.write_text(f"#!/bin/sh\ncat >{prompt}\nmkdir -p inbox archive\n{script}\n")
    program.chmod(0o755)
    configure(f'[dream]\nagent = "claude-code"\nagent_program = "{program}"\n{more}')
    return prompt
