"""Whether two texts with the same words give each the same role: who calls whom, and from where to where."""

from collections import defaultdict
from itertools import pairwise, product, takewhile

from memex.memory import lexicon
from memex.memory.note_words import LIGHT, NOT, NUMBER, PLAIN, VERBS, Word, Words, stem

_GOVERNING = frozenset(map(stem, lexicon.GOVERNING))
_STAYING = frozenset(map(stem, lexicon.STAYING))
_LONGEST_NAME = 3


def agree(first: Words, second: Words) -> bool:
    one, other = _naming(first), _naming(second)
    if len(set(one)) < len(one) == len(other) and one != other:
        return False  # "search before search sync": nothing tells which of the two has moved
    first = _compounded(first, second)
    second = _compounded(second, first)
    if _has_changed_names(first, second) or _has_changed_names(second, first) or _is_swapped(first, second):
        return False
    return _prepositions_agree(first, second) and _voices_agree(first, second)


def _naming(said: Words) -> list[str]:
    units = {position + 1 for position, word in enumerate(said) if word.sort == NUMBER}
    return [word.key for position, word in enumerate(said) if word.key not in LIGHT and position not in units]


def _has_changed_names(said: Words, other: Words) -> bool:
    """Whether a word has left one name for another: "A before B admin", "A admin before B"."""
    ends = [{words[at].key for at in range(len(words)) if _ends_a_run(words, at)} for words in (said, other)]
    naming = set(_naming(said))
    joined_to = {word.key: before.key for before, word in pairwise(other) if word.is_joined}
    return any(
        word.is_joined and word.key in ends[0] and name.key in ends[1] and joined_to.get(word.key, name.key) != name.key
        for name, word in pairwise(said)
        if {name.key, word.key} <= naming and not word.spelling.endswith("ly")
    )


def _ends_a_run(said: Words, position: int) -> bool:
    following = said[position + 1 : position + 2]
    return not said[position].is_passive and all(w.before or w.is_passive or w.key in _GOVERNING for w in following)


def _compounded(said: Words, other: Words) -> Words:
    """`said` with "the cache for billing" as "the billing cache", where `other` has it so."""
    names = {
        tuple(word.key for word in other[start:end])
        for start in range(len(other))
        for end in range(start + 2, start + 2 * _LONGEST_NAME + 1)
        if all(word.is_joined for word in other[start + 1 : end])
    }
    # With as many of a preposition in both, none has become a compound: "A calls X for B" is not "B calls X for A".
    spare = {joint for joint in ("of", "for", "from") if _count(said, joint) > _count(other, joint)}
    lengths = range(_LONGEST_NAME, 0, -1)
    for joint, before, after in product(range(len(said)), lengths, lengths):
        if before <= joint and said[joint].before and said[joint].before <= spare:
            head, kind = said[joint - before : joint], said[joint : joint + after]
            if tuple(word.key for word in (*kind, *head)) in names and all(w.is_joined for w in head[1:] + kind[1:]):
                lead = head[0]
                opening = kind[0]._replace(before=lead.before, has_article=lead.has_article, is_joined=lead.is_joined)
                joined = lead._replace(before=frozenset(), has_article=False, is_joined=True)
                name = (opening, *kind[1:], joined, *head[1:])
                return _compounded((*said[: joint - before], *name, *said[joint + after :]), other)
    return said


def _count(said: Words, preposition: str) -> int:
    return sum(preposition in word.before for word in said)


def _prepositions_agree(first: Words, second: Words) -> bool:
    joints = [sorted(each for word in said for each in word.before if each != "'s") for said in (first, second)]
    # With the very same prepositions in both, each must lead to the same thing: "A in B" is not "B in A".
    governors = _GOVERNING | lexicon.GOVERNING | set(joints[0] if joints[0] == joints[1] else ())
    governed = [_governed(said, governors) for said in (first, second)]
    for governor in governed[0].keys() & governed[1].keys():
        if not any(a[0] in b and b[0] in a for a, b in product(governed[0][governor], governed[1][governor])):
            return False
    leads = {word.key: word.before for word in second}
    for word in first:
        both = word.before and leads.get(word.key) and word.before | leads[word.key]
        is_once = sum(each.key == word.key for each in (*first, *second)) == 2
        if both and is_once and word.before.isdisjoint(leads[word.key]) and not _is_one_role(both):
            return False
    return all(_keeps_agent(*pair) and _keeps_direction(*pair) for pair in ((first, second), (second, first)))


def _is_one_role(prepositions: frozenset[str]) -> bool:
    if "in" in prepositions and prepositions & {"for", "to"}:
        return False
    # What stands after a possessive is the thing owned, and any preposition may lead to it elsewhere.
    return "'s" in prepositions or any(prepositions <= group for group in lexicon.PREPOSITIONS)


def _governed(said: Words, governors: frozenset[str]) -> dict[tuple[str, str], list[list[str]]]:
    """The phrases after each governing word, by that word and the sort of their start."""
    found = defaultdict(list)
    telling = [word for word in said if word.key not in LIGHT or word.before]
    for position, word in enumerate(telling):
        leading = {each.key for each in telling[max(0, position - 1) : position]} | word.before
        rest = takewhile(_goes_on, telling[position + 1 :])
        if phrase := [each.key for each in (word, *rest) if each.key not in LIGHT]:
            for governor in leading & governors:
                found[governor, word.sort if governor == "to" else ""].append(phrase)
    return found


def _goes_on(word: Word) -> bool:
    return (word.is_joined or word.is_passive) and word.key not in _GOVERNING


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


def _keeps_direction(said: Words, other: Words) -> bool:
    """To migrate from Postgres, or to it, is not to migrate Postgres."""
    bare = {(verb.key, thing.key) for verb, thing in pairwise(other) if not thing.before and thing.sort != NUMBER}
    return not any(
        "from" in thing.before or ("to" in thing.before and (thing.is_name or thing.has_article or thing.sort != PLAIN))
        for verb, thing in pairwise(said)
        if (verb.key, thing.key) in bare
    )


def _voices_agree(first: Words, second: Words) -> bool:
    """What acts in one text must not be acted on in the other: "A hosts B" is not "A is hosted in B"."""
    for (here, one), (there, other) in product(enumerate(first), enumerate(second)):
        are_light = {one.key, other.key} <= VERBS and not (one.has_article or other.has_article)
        if are_light or (one.key == other.key and (one.is_passive or other.is_passive)):
            (actor, target), (other_actor, other_target) = _cast(first, here), _cast(second, there)
            are_two = one.is_passive and other.is_passive and target and other_target and not target & other_target
            if are_two or (actor and actor == other_target) or (other_actor and other_actor == target):
                return False
    return True


def _cast(said: Words, verb: int) -> tuple[set[str], set[str]]:
    """What acts, and what is acted on. Either may be unknown, and a thing does not act on its own value."""

    def named(words: Words) -> set[str]:
        return {word.key for word in words} - LIGHT - {NOT}

    if said[verb].is_passive or said[verb].key in _STAYING:
        return set(), named(said[:verb])
    target = tuple(takewhile(lambda word: not word.before, said[verb + 1 :]))
    is_value = not target or any(word.sort == NUMBER for word in said[verb + 1 :])
    return set() if is_value else named(said[:verb]), named(target)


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
        turned = differing if one[here][0] in VERBS else differing & lexicon.POSSESSIVE
        turned |= (_leading(first, here) ^ _leading(second, there)) & {"of", "for"}
        if went_after and came_before and not turned and (went_after & came_before or not differing):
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
    keys = ["" if word.key in VERBS and all(word.key != each.key for each in other) else word.key for word in said]
    return [(key, keys[:position].count(key)) for position, key in enumerate(keys)]


def _leading(said: Words, position: int) -> frozenset[str]:
    """The prepositions before a name of two words, for its second."""
    return said[position - 1].before if position and said[position].is_joined else frozenset()


def _around(said: Words, position: int) -> frozenset[str]:
    return frozenset().union(*(word.before for word in said[position : position + 2]))
