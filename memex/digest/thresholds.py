"""The numbers that decide an output's kind and what stands out in it. The log ranker's are in `scoring/weights.py`."""


class Reading:
    HEAD_LINES, HEAD_BLOCKS, HEAD_BYTES = 200, 8, 16_000
    """The start of an output, by which its kind is told."""
    JSON_PREAMBLE = 4000
    """JSON may start after this many characters, such as HTTP headers or a tool's banner."""
    WALKED_BYTES = 20_000_000
    """Kinds that must look at each line in turn are too slow for more than this."""
    JUDGED_LINES = 200_000
    """A log that is too long to judge whole is read again if its sample shows work, up to this many lines."""


class Look:
    """The share of an output's start that must have a kind's form, for the output to be of that kind."""

    CONTROL_BYTES, ZERO_BYTES = 0.04, 0.25
    CODE = PROSE = TIMED = 0.5
    PATCH = JSON_LINES = FIGURES = 0.8
    JSON, TABLE = 0.7, 0.9
    PATHS, SIZES, LONG_LISTING = 0.85, 0.9, 0.6
    MATCHES, MATCHES_OF_A_SEARCHER = 0.9, 0.6
    MATCHES_UNDER_HEADINGS, MATCHES_UNDER_LABELS = 0.45, 0.25
    NUMBERED_CONTEXT, UNNUMBERED_CONTEXT = 0.25, 0.8
    DIAGNOSTICS = 0.5
    """With more of these among the lines that look like matches, it is no search."""


class Work:
    FINDINGS, ERRORS_OF_A_CI_JOB = 3, 10
    """From this many on, they are listed. Fewer are shown as lines of a log."""
    LEAST_ROOM, LEAST_ROOM_OF_A_CI_JOB = 300, 1500
    """With less, a few lines say more than a list. A CI job also needs room for its steps."""


class Cut:
    """When output that could be shown whole is digested all the same."""

    LARGEST_SHARE = 0.7
    REPEATS = 10
    """Lines of a log count as repeats once this many are alike."""


class Odd:
    """What stands out in a field of records, or of a service's log."""

    RARE_SHARE, SPARSE_SHARE = 0.05, 0.1
    """A value in fewer rows than the first is quoted. A field in fewer than the second is not described."""
    SPREADS = 3
    """A record's number is far out if it lies this many times the range of the middle 80% beyond that range."""
    FAR_RANK, NEXT_FAR_RANK, SAME_WORD_RANK = 0.01, 0.1, 0.3
    """Rows of a lower rank are quoted first. A rare value's rank is its share of the rows."""
    GAP, SMALL = 2, 8
    """In a log, in half-powers of two: numbers are far out past a wider gap, but a drop from a small one is none."""
    USUAL_BELOW, USUAL_ABOVE = 0.5, 0.9
    """The share of the lines that must lie below such a gap, or above one that leads down."""
