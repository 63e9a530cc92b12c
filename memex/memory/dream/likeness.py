"""Whether two notes say the same, or disagree.

A wrong merge hides a fact, and a missed one only leaves a repeat. So there is no threshold of
similarity: two notes are the same only if every word that carries meaning is in both, in the same role.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import combinations, pairwise, product, takewhile

from memex.memory import notes
from memex.memory.dream import lexicon
from memex.memory.dream.wording import NOT, PLAIN, Word, stem, words

_VERB_GROUPS = [frozenset(map(stem, group)) for group in lexicon.LIGHT_VERBS]
_VERBS = frozenset().union(*_VERB_GROUPS)
_NOUNS = frozenset(map(stem, lexicon.LIGHT_NOUNS))
LIGHT = _VERBS | _NOUNS
_ORDERING, _GOVERNING = frozenset(map(stem, lexicon.ORDERING)), frozenset(map(stem, lexicon.GOVERNING))
_LONGEST_REWORDING = 60
_MOST_RIVALS = 4
"""More notes than this that differ in one place are a list, not a quarrel."""
_COMMON = 40
_OPTION = re.compile(r"(?<![\w-])-[A-Za-z]{1,3}\b")

Words = Sequence[Word]


@lru_cache(maxsize=50_000)
def core(text: str) -> frozenset[str]:
    """Equal for any two texts that are the same."""
    return frozenset(word.key for word in words(text)) - LIGHT


def same(one: str, other: str) -> bool:
    if notes.fingerprint(one) == notes.fingerprint(other):
        return _OPTION.findall(one) == _OPTION.findall(other) or one.isupper() or other.isupper()
    first, second = words(one), words(other)
    if core(one) != core(other) or not core(one) or _counted(first) != _counted(second):
        return False
    if one.rstrip().endswith("?") != other.rstrip().endswith("?") or not _differ_lightly(first, second):
        return False
    if not _names_agree(first, second):
        return False
    if max(len(first), len(second)) > _LONGEST_REWORDING or core(one) & _ORDERING:
        return [(word.key, word.before) for word in first] == [(word.key, word.before) for word in second]
    return _roles_agree(first, second) and not _is_swapped(first, second)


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
    return not _roles_agree(first, second) or _is_swapped(first, second)


def _values(said: Words) -> set[str]:
    """What a text says that its subject is, has or uses, as opposed to what it is about."""
    found = set()
    for position, (before, word) in enumerate(pairwise(said), 1):
        is_late = position >= len(said) - 3 and len(said) > 2
        is_subject = word.sort == PLAIN and word.before & {"for", "of"} and before.key != stem("owner")
        is_object = before.key in _VERBS and position == len(said) - 1
        if not is_subject and (
            is_object or ((word.sort != PLAIN or word.is_name) and (is_late or before.key in _VERBS))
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
        if any(word.is_name or (word.has_article and word.key in _VERBS) for word in extra):
            return False
        if any(word.key == stem("require") for word in extra) and not {each.key for each in other} & _VERBS:
            return False
        spare.append({word.key for word in extra})
    if spare[0] & _NOUNS and spare[1] & _NOUNS:
        return False
    verbs = [keys & _VERBS for keys in spare]
    return not all(verbs) or any(verbs[0] & group and verbs[1] & group for group in _VERB_GROUPS)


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
    return all(compounds[1].get(pair, name) == name or pair[1] in _VERBS for pair, name in compounds[0].items())


def _roles_agree(first: Words, second: Words) -> bool:
    governed = [_governed(said) for said in (first, second)]
    for governor in governed[0].keys() & governed[1].keys():
        if not any(a[0] in b and b[0] in a for a, b in product(governed[0][governor], governed[1][governor])):
            return False
    leads = {word.key: word.before for word in second}
    for word in first:
        both = word.before and leads.get(word.key) and word.before | leads[word.key]
        is_once = sum(each.key == word.key for each in (*first, *second)) == 2
        if both and is_once and word.before.isdisjoint(leads[word.key]) and not _is_one_role(both, word):
            return False
    return _keeps_agent(first, second) and _keeps_agent(second, first)


def _is_one_role(prepositions: frozenset[str], word: Word) -> bool:
    if word.sort != PLAIN and prepositions >= {"in", "for"}:
        return False
    # What stands after a possessive is the thing owned, and any preposition may lead to it elsewhere.
    return "'s" in prepositions or any(prepositions <= group for group in lexicon.PREPOSITIONS)


def _governed(said: Words) -> dict[tuple[str, str], list[list[str]]]:
    """The phrases after each governing word, by that word and the sort of their start."""
    found = defaultdict(list)
    telling = [word for word in said if word.key not in LIGHT or word.before]
    for position, word in enumerate(telling):
        leading = {each.key for each in telling[max(0, position - 1) : position]} | word.before
        rest = takewhile(lambda each: not each.before and each.key not in _GOVERNING, telling[position + 1 :])
        if phrase := [each.key for each in (word, *rest) if each.key not in LIGHT]:
            for governor in leading & (_GOVERNING | lexicon.GOVERNING):
                found[governor, word.sort if governor == "to" else ""].append(phrase)
    return found


def _keeps_agent(passive: Words, other: Words) -> bool:
    """In "owned by Ann", Ann must come first where the other text says "owns"."""
    order = [word.key for word in other]
    for verb, agent in pairwise(passive):
        if (
            "by" in agent.before
            and agent.key in order
            and not other[order.index(agent.key)].before & {"by", "with", "of"}
        ):
            is_noun = any(each.key == verb.key and (each.has_article or "'s" in each.before) for each in other)
            if not is_noun and order.index(agent.key) >= (order.index(verb.key) if verb.key in order else 1):
                return False
    return True


def _is_swapped(first: Words, second: Words) -> bool:
    """Whether two things have changed places. Moving a clause to the front leaves no three words in reverse."""
    one, other = _numbered(first, second), _numbered(second, first)
    place = {token: position for position, token in enumerate(other)}
    shared = [(first[position], position, place[token]) for position, token in enumerate(one) if token in place]
    for middle, (_, here, there) in enumerate(shared):
        went_after = {word.sort for word, _, moved in shared[:middle] if moved > there}
        came_before = {word.sort for word, _, moved in shared[middle + 1 :] if moved < there}
        differing = _around(first, here) ^ _around(second, there)
        # "A holds B" is "B is held in A", and "the port of A" is "A's port".
        turned = differing if one[here][0] in _VERBS else differing & lexicon.POSSESSIVE
        turned |= (_leading(first, here) ^ _leading(second, there)) & {"of", "for"}
        is_verb = one[here][0] in _VERBS | {""} and not differing
        if went_after and came_before and not turned and (went_after & came_before or is_verb):
            return True
    return any(
        (there - next_there, next_here - here) == (1, 1)
        and word.sort == following.sort
        and not {word.key, following.key} & (LIGHT | {NOT})
        and following.before == second[there].before
        and bool(following.before or word.sort != PLAIN or (following.is_joined and second[there].is_joined))
        for (word, here, there), (following, next_here, next_there) in pairwise(shared)
    )


def _numbered(said: Words, other: Words) -> list[tuple[str, int]]:
    """Each word with its count so far. Light verbs that the two texts do not share stand for each other."""
    keys = ["" if word.key in _VERBS and all(word.key != each.key for each in other) else word.key for word in said]
    return [(key, keys[:position].count(key)) for position, key in enumerate(keys)]


def _leading(said: Words, position: int) -> frozenset[str]:
    """The prepositions before a name of two words, for its second."""
    return said[position - 1].before if position and said[position].is_joined else frozenset()


def _around(said: Words, position: int) -> frozenset[str]:
    return frozenset().union(*(word.before for word in said[position : position + 2]))
