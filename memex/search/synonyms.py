"""English words that a question and a manual often use for the same thing."""

from memex.search.words import ENGLISH
from memex.search.words import stem as stem_of

_GROUPS = """
delete remove erase drop discard, create make generate, change modify alter edit, rename move, copy duplicate,
start begin launch, stop halt end terminate kill, abort cancel terminate, exit quit, run execute invoke,
show display print, find search locate, get retrieve obtain fetch, choose select pick specify,
check verify validate test, enable activate turn, disable deactivate turn, attach associate, move transfer migrate,
pause wait sleep suspend, rerun retry, allow permit, prevent avoid, ignore skip suppress, keep preserve retain,
save store, combine merge join concatenate, split divide separate, convert transform, sort order, add append insert,
undo revert, fix repair correct, send transmit, raise throw, reject refuse deny, compute calculate, increase raise,
reduce decrease shrink, replace substitute, need require, fail failure error, wait block, folder directory,
option flag switch, argument parameter, setting configuration, function method, item element entry, big large size,
maximum max limit quota largest longest, minimum min smallest shortest, default initial, fast quick, terminal console,
password passphrase, extension suffix, parallel concurrent, memory ram, app application, color colour,
behavior behaviour, center centre, license licence, gray grey
"""


def _by_stem() -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for group in map(str.split, _GROUPS.split(",")):
        for word in group:
            found.setdefault(stem_of(word, ENGLISH), set()).update(set(group) - {word})
    return found


_BY_STEM = _by_stem()


def words(word: str) -> list[str]:
    return sorted(_BY_STEM.get(stem_of(word, ENGLISH), ()))


def stems(word: str) -> tuple[str, ...]:
    return tuple(stem_of(other, ENGLISH) for other in words(word))
