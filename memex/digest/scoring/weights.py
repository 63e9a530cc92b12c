"""Every number with which the log ranker weighs lines.

A line's worth is about 1 for a certain failure. A share is a factor on worth, and a drag divides it by one more than
the drag times a count. `python -m benchmarks.digest_recall` and `benchmarks.digest_kinds` score a change.
"""

from typing import ClassVar

from memex_rules.output import Role

_CHATTER = (Role.PASSED, Role.NOISE, Role.ASIDE, Role.CLEANUP)


class Strength:
    """How surely a line reports a failure."""

    BY_RULE = 1.0
    CERTAIN = 0.95
    STRONG = 0.9
    """Above this, it does so beyond doubt."""
    LIKELY = 0.75
    FAILING = 0.7
    """From this on, it counts as a failure."""
    PHRASE = 0.6
    POSSIBLE = 0.5
    NOTABLE = 0.45
    """From this on, the lines around it are of interest."""
    FAINT = 0.3
    WARNING = 0.22
    INCIDENTAL = 0.12
    """What is left to an error that failed nothing."""
    IN_SOURCE_SHARE = 0.3
    UNDER_CALM_LEVEL_SHARE = 0.47


class Worth:
    """A line's worth before anything is shown."""

    FAILED_SUMMARY = 1.1
    ENDING = TITLE = 0.8
    STEP_NAME = 0.7
    OPENING = 0.55
    BULK, BULK_AFTER_FAILURE = 0.4, 0.12
    BULK_SHARE = 0.05
    """A family with more than this share of the lines is the bulk of the output."""
    PLACE = 0.2
    RARE = 0.14
    FLOOR = 0.07
    """With the usual room, a line worth less is not shown even if there is space for it."""
    DULL = 0.02
    FIXED_BY_ROLE: ClassVar = {Role.RETRY: 0.15} | dict.fromkeys([*_CHATTER, Role.LIBRARY], DULL)
    LEAST_BY_ROLE: ClassVar[dict[Role | None, float]] = {Role.SUMMARY: 0.5, Role.DETAIL: 0.45, Role.FRAME: 0.2}
    PLACE_BONUS = 0.1


class Position:
    """Shares for where a line stands."""

    OTHER_STEP = 0.27
    AFTER_ENDING = 0.7
    FAR_FROM_ENDING = 0.72
    FADING_LINES, WORTH_OF_A_WHOLE_LINE = 120, 0.2
    """Distance from the ending is counted in lines. One that is worth less counts as part of a line."""
    OPENING_FADE = 0.97
    FIRST_OF_FAMILY = 1.15


class Lent:
    """The share of a shown line's worth that passes to another."""

    DOWN, UP, UP_FROM_END = 0.82, 0.66, 0.95
    """To an ordinary line: below a failure, above one, and on the way back from a step's end."""
    INSIDE = 0.93
    """To a line that the shown one introduces, or that names a file and a line."""
    BY_ROLE: ClassVar = {Role.DETAIL: 0.97, Role.FRAME: 0.82, Role.LIBRARY: 0.25} | dict.fromkeys(_CHATTER, 0.02)
    INTERRUPTED_PROGRESS = 0.3
    """To a line of progress just above an error, which says what was running."""
    NEXT_IN_LIST = 0.4
    """To the next entry in a list of failures, which does not explain this one."""
    ROUTINE = 0.6
    FROM_ANSWER = 0.4
    MOST_PASSED_ON = 1.5
    HEADING, PLACE, VALUES, SOURCE, LATER_SOURCE = 0.8, 0.7, 0.9, 0.8, 0.3
    OVER_NOISE = 0.87


class Gain:
    """What a line adds to those already shown."""

    SIZE_OFFSET, SIZE_POWER = 60, 0.3
    """A line's priority is its gain over (its length + the offset) to this power."""
    STALE = 0.97
    """A line whose priority fell below this share of what it was queued with is queued again."""
    REST_OF_LINE = 0.55
    NEW_WORDS = 2.5
    OWN_IF_NOT_NEW, LENT_IF_NOT_NEW = 0.45, 0.75
    FIRST_IS_NEW = 0.8
    LESSER_OF_TWO = 0.25
    MATTERS_ANYWAY = 0.5
    """A line worth this much is not held back for being in another step, or taken for an answer's context."""


class Drag:
    """For each shown line of the same family (kin), of the same form (twin), or with the same failure word."""

    ANSWER_KIN = 0.08
    OWN_KIN, OWN_TWIN, LENT_KIN, LENT_TWIN = 0.22, 0.4, 0.1, 0.2
    SAME_WORD = 0.05


class Count:
    USUAL_ROOM = 4096
    OPENING = 60
    COMMON, ROUTINE = 12, 40
    """Of a family larger than the first, each form is shown once. One larger than the second is poor context."""
    WORDED_ALIKE, KIN = 4, 3
    """After this many failures with one word, the first of a family of `KIN` or more is no longer favoured."""
    SELF_EXPLAINING = 12
    """A failed step with fewer lines may only pass on an earlier step's failure."""
    FEW_ANSWERS = 10


class Answer:
    """How well a line answers an intent, as a share of the best line's score."""

    BEST, QUOTED, LEAST = 0.9, 0.7, 0.4
    BOOST, MANY, POWER = 1.2, 30, 3
    """The boost is added to an answer's worth. It is halved where `MANY` lines answer as well."""


class Excerpt:
    """Which parts of a huge log are kept for a closer look."""

    BY_ROLE: ClassVar[dict[Role | None, float]] = {
        Role.TITLE: 1.5,
        Role.SUMMARY: 1.25,
        **dict.fromkeys([Role.STEP, Role.CLEANUP, Role.SCRIPT], 1.0),
        Role.DETAIL: 0.5,
    }
    PLACE, SURPRISE = 0.2, 0.6
