"""Every number with which the log ranker weighs lines.

A line's worth is about 1 for a certain failure. A share is a factor on worth, and a drag divides it by one more than
the drag times a count. `python -m benchmarks.digest_recall` and `benchmarks.digest_kinds` score a change.
"""

from typing import ClassVar

from memex_rules.output import Role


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
    BULK = 0.4
    PLACE = 0.2
    RETRY = 0.15
    RARE = SCRIPT = 0.14
    BEARINGS_AFTER_FAILURE = 0.12
    """In place of OPENING and BULK."""
    FLOOR = 0.07
    """With the usual room, a line worth less is not shown even if there is space for it."""
    DULL = 0.02
    NOISE = 0.01
    BY_ROLE: ClassVar = {Role.SUMMARY: 0.5, Role.DETAIL: 0.45, Role.FRAME: 0.2}
    RED_BONUS = PLACE_BONUS = 0.1
    FIRST_CAUSE_BONUS = 0.15
    MOST_RED = 0.3
    """Red means nothing where more than this share of the lines is red."""


class Position:
    """Shares for where a line stands."""

    OTHER_STEP = 0.27
    STEP_BEFORE = 0.36
    AFTER_ENDING = 0.7
    FAR_FROM_ENDING = 0.72
    FADING_LINES = 120
    OPENING_FADE = 0.97
    FIRST_OF_FAMILY = 1.15
    TYPICAL_OF_FAMILY = 1.05


class Lent:
    """The share of a shown line's worth that passes to another."""

    DOWN, UP, UP_FROM_END = 0.82, 0.66, 0.95
    """To an ordinary line: below a failure, above one, and on the way back from a step's end."""
    INSIDE = 0.93
    BY_ROLE: ClassVar = {
        Role.DETAIL: 0.97,
        Role.FRAME: 0.82,
        **dict.fromkeys([Role.PASSED, Role.NOISE, Role.ASIDE, Role.CLEANUP], 0.02),
    }
    INTERRUPTED_PROGRESS = 0.3
    NEAREST_LIBRARY_FRAME = 0.25
    NEXT_IN_LIST = 0.4
    ROUTINE = 0.6
    FROM_PLAIN_LINE = 0.5
    FROM_ANSWER = 0.4
    MOST_PASSED_ON = 1.5
    HEADING, PLACE, EXPLANATION = 0.8, 0.7, 0.9
    SOURCE, LATER_SOURCE, LAST_ACTION = 0.8, 0.3, 0.35
    OVER_BLANK, OVER_LIBRARY, OVER_NOISE = 0.97, 0.98, 0.87
    REPEAT = 0.45
    EXPLAINS = 0.4
    """A detail or a frame that is lent more than this is shown however common its like are."""


class Gain:
    """What a line adds to those already shown."""

    SIZE_POWER = 0.3
    STALE = 0.97
    """A line whose priority fell below this share of what it was queued with is queued again."""
    REST_OF_FAILURE, REST_OF_LINE = 0.55, 0.3
    NEW_WORDS = 2.5
    OWN_IF_NOT_NEW, LENT_IF_NOT_NEW = 0.45, 0.75
    FIRST_IS_NEW, HALF_NEW = 0.8, 0.5
    LESSER_OF_TWO = 0.25
    MATTERS_ANYWAY = 0.5
    """A line worth this much is not held back for being in another step, or taken for an answer's context."""


class Drag:
    FAMILY_SIZE = 0.2
    ANSWER_KIN = 0.08
    OWN_KIN, OWN_TWIN, OWN_COMMON_TWIN = 0.22, 0.4, 1.2
    LENT_KIN, LENT_KIN_NEAR_END, LENT_TWIN, LENT_COMMON_TWIN = 0.1, 0.04, 0.2, 0.6
    SAME_WORD = 0.05
    EXPLAINED = 0.6


class Answer:
    """How well a line answers an intent, as a share of the best line's score."""

    BEST, QUOTED, LEAST = 0.9, 0.7, 0.4
    BOOST = 1.2
    """Added to the worth of an answer that few lines match as well."""


class Excerpt:
    """Which parts of a huge log are kept for a closer look."""

    BY_ROLE: ClassVar[dict[Role | None, float]] = {
        Role.TITLE: 1.5,
        Role.SUMMARY: 1.25,
        **dict.fromkeys([Role.STEP, Role.CLEANUP, Role.SCRIPT], 1.0),
        Role.DETAIL: 0.5,
    }
    PLACE, SURPRISE = 0.2, 0.6
