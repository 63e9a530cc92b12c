"""Whether two notes say the same, or disagree.

A wrong merge hides a fact, and a missed one only leaves a repeat. So there is no threshold of
similarity: two notes are the same only if every word that carries meaning is in both, in the same role.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import combinations, pairwise

from memex.dream import roles
from memex.memory import lexicon
from memex.memory.note_words import LIGHT, NOT, NOUNS, PLAIN, VERB_GROUPS, VERBS, Words, contrast, stem, words
from memex.memory.storage import notes

_ORDERED_LIST = re.compile(lexicon.ORDERED_LIST)
_SETTINGS = frozenset(map(stem, lexicon.SETTINGS))
_LONGEST_REWORDING = 60
_MOST_RIVALS = 4
"""More notes than this that differ in one place are a list, not a quarrel."""
_COMMON = 40


@lru_cache(maxsize=50_000)
def core(text: str) -> frozenset[str]:
    """Equal for any two texts that are the same."""
    return frozenset(word.key for word in words(text)) - LIGHT


def same(one: str, other: str) -> bool:
    if notes.fingerprint(one) == notes.fingerprint(other):
        return True
    first, second = words(one), words(other)
    if core(one) != core(other) or not core(one) or _counted(first) != _counted(second):
        return False
    if one.rstrip().endswith("?") != other.rstrip().endswith("?") or not _differ_lightly(first, second):
        return False
    if not _names_agree(first, second) or contrast(one, other):
        return False
    if max(len(first), len(second)) > _LONGEST_REWORDING or any(map(_ORDERED_LIST.search, (one, other))):
        return [(word.key, word.before) for word in first] == [(word.key, word.before) for word in second]
    return roles.agree(first, second)


def duplicates(texts: Sequence[str]) -> list[list[int]]:
    """Groups of positions whose texts are all the same as each other. Earlier texts lead."""
    alike: dict[frozenset[str], list[list[int]]] = defaultdict(list)
    for position, text in enumerate(texts):
        groups = alike[core(text)]
        # "Uses" is like "runs" and like "requires", which are not like each other: so each is compared with all.
        group = next((group for group in groups if all(same(texts[member], text) for member in group[:8])), None)
        groups.append([position]) if group is None else group.append(position)
    return [group for groups in alike.values() for group in groups if len(group) > 1]


def conflicts(texts: Sequence[str]) -> set[tuple[int, int]]:
    """Pairs of positions, earlier first, whose texts may not both be true. `texts` are oldest first."""
    rivals: dict[object, list[int]] = defaultdict(list)
    for position, text in enumerate(texts):
        if len(said := words(text)) <= _LONGEST_REWORDING:
            rivals[core(text) - {NOT}].append(position)
            for key, sort in {(word.key, word.sort) for word in said if word.key not in LIGHT | {NOT}}:
                rivals[core(text) - {key}, sort].append(position)
    pairs = {
        pair
        for frame, group in rivals.items()
        if len(group) <= _MOST_RIVALS or isinstance(frame, frozenset)
        for pair in combinations(group[-2 * _MOST_RIVALS :], 2)
        if _disagree(texts[pair[0]], texts[pair[1]])
    }
    changes = {(old, new) for old, new in _contained(texts) if old < new and _tells_of_change(texts[new])}
    return pairs | changes


def overlaps(texts: Sequence[str]) -> set[tuple[int, int]]:
    """Pairs in which one text has all the other's words and a few more: perhaps the same, perhaps not."""
    return {
        (min(short, long), max(short, long))
        for short, long in _contained(texts)
        if len(extra := core(texts[long]) - core(texts[short])) <= 2 and all(key.isalpha() for key in extra)
    }


def _contained(texts: Sequence[str]) -> Iterator[tuple[int, int]]:
    cores = [core(text) for text in texts]
    holding: dict[str, list[int]] = defaultdict(list)
    for position, keys in enumerate(cores):
        for key in keys:
            holding[key].append(position)
    for position, keys in enumerate(cores):
        if len(keys) >= 2 and len(rarest := min((holding[key] for key in keys), key=len)) <= 10 * _COMMON:
            yield from ((position, other) for other in rarest if keys < cores[other] and len(cores[other]) < _COMMON)


def _tells_of_change(text: str) -> bool:
    return any(word.strip(".,:;").startswith(tuple(lexicon.CHANGE)) for word in text.lower().split())


def _disagree(one: str, other: str) -> bool:
    first, second = words(one), words(other)
    if not _differ_lightly(first, second):
        return False
    if core(one) != core(other):
        # "Not A" and "not B" can both hold.
        differing = core(one) ^ core(other)
        return NOT not in core(one) & core(other) and bool(differing & {NOT, *_values(first), *_values(second)})
    return not roles.agree(first, second)


def _values(said: Words) -> set[str]:
    """What a text says that its subject is, has or uses, as opposed to what it is about."""
    found = set()
    for position, (before, word) in enumerate(pairwise(said), 1):
        is_late = position >= len(said) - 3 and len(said) > 2
        is_subject = word.sort == PLAIN and word.before & {"for", "of"} and before.key != stem("owner")
        is_last = position == len(said) - 1
        is_chosen = before.key == stem("use") and position == 1 and said[-1].key in _SETTINGS
        is_set = before.key in _SETTINGS and is_last and not (word.is_joined or word.before)
        is_object = (before.key in VERBS and is_last) or is_chosen or is_set
        if not is_subject and (
            is_object or ((word.sort != PLAIN or word.is_name) and (is_late or before.key in VERBS))
        ):
            found.add(word.key)
    return found


def _counted(said: Words) -> Counter[str]:
    return Counter(word.key for word in said if word.sort != PLAIN or word.key == NOT)


def _differ_lightly(first: Words, second: Words) -> bool:
    spare = []
    for said, other in ((first, second), (second, first)):
        extra = [word for word in said if word.key in LIGHT and all(word.key != each.key for each in other)]
        # In "the store" and "the Go client", it is no verb.
        if any(word.is_name or (word.has_article and word.key in VERBS) for word in extra):
            return False
        spare.append({word.key for word in extra})
    if spare[0] & NOUNS and spare[1] & NOUNS:
        return False
    verbs = [keys & VERBS for keys in spare]
    return not all(verbs) or any(verbs[0] & group and verbs[1] & group for group in VERB_GROUPS)


def _names_agree(first: Words, second: Words) -> bool:
    """`user` and `users` are one word, and two tables."""
    spellings = [{word.spelling for word in said} for said in (first, second)]
    for said, other in ((first, spellings[1]), (second, spellings[0])):
        if any(word.is_name and word.spelling not in other for word in said):
            return False
    compounds = [
        {(a.key, b.key): a.spelling for a, b in pairwise(said) if a.has_article and b.is_joined}
        for said in (first, second)
    ]
    return all(compounds[1].get(pair, name) == name or pair[1] in VERBS for pair, name in compounds[0].items())
