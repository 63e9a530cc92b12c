"""The confidentiality gate on commits and files."""

from collections.abc import Sequence

from memex.caller import Caller
from memex.errors import BadInput, Refused
from memex.gates import staged
from memex.gates.staged import Finding
from memex.memory.storage import banks, leaks
from memex.memory.storage.bank_folder import PROJECT


def check_commit(caller: Caller) -> list[Finding]:
    if caller.project.git_dir is None:
        raise BadInput(f"{caller.cwd} is not in a git repository, so nothing is staged. Name files, or give -.")
    # A project may name its own client, and not those of other projects.
    others = [bank for bank in banks.every() if (bank.kind, bank.owner) != (PROJECT, caller.project.id)]
    return list(staged.in_index(caller.project.root, leaks.deny_list(others)))


def check_files(caller: Caller, names: Sequence[str]) -> list[Finding]:
    found = []
    for name in names:
        if ruling := caller.permissions.read(name):
            raise Refused(ruling.message)
        if not (file := caller.cwd / name).is_file():
            raise BadInput(f"{name} is not a file. Name files, or none to check what is staged.")
        found += check_data(name, file.read_bytes())
    return found


def check_data(name: str, data: bytes) -> list[Finding]:
    """For text that could go anywhere, every bank's words count."""
    return list(staged.in_text(name, staged.text_of(data), leaks.deny_list(banks.every())))
