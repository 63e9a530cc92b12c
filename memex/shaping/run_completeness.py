"""Whether a check ran as far as last time. If not, a failure that it no longer reports may not be fixed."""

import re

from memex.digest import clean
from memex.shaping.output import Output
from memex.shaping.seen import Showing, checksum

_RAN = re.compile(
    r"\b(\d{1,9}) (?:tests? )?(?:pass(?:ed|ing)?|fail(?:ed|ing)?|examples)\b"
    r"|(?:Ran|Tests run:|Total:|[#ℹ] tests) +(\d{1,9})|^=== RUN",
    re.M,
)
_SKIPPED = re.compile(
    r"(?i)\b(\d{1,9}) (?:skip(?:ped)?|ignored|pending|deselected|xfailed|todo|filtered out)\b"
    r"|\bskipped[:=]? *(\d{1,9})|--- SKIP"
)
_STOPPED = re.compile(
    r"(?i)stopping after|interrupt(?:ed)?\b|\bbail(?:ing)?\b|\babort(?:ed|ing)\b"
    r"|timed out|\bkilled\b|segmentation fault|panic:|fatal error"
    r"|(?:build|setup|compilation) (?:failed|error)|could not compile|failed to (?:run|load|compile)|syntax ?error"
    r"|errors prevented|no tests (?:ran|found|to run)|command not found"
)
_SUCCEEDED = re.compile(r"(?i)\b(?:pass(?:ed|ing)?|ok|success\w*|succeeded|finished|built|(?:0|no) (?:err|fail)\w+)\b")
_FIRST_SIGNAL_STATUS = 124
"""From here up, a status means that the command timed out, did not start or was killed."""


def counts(output: Output) -> tuple[int, int]:
    """Figures that grow with the tests that ran, and with those that were skipped. They are no exact counts."""
    if output.data is None or not (output.is_check or output.problems):
        return 0, 0
    text = clean.without_colours(output.data).decode(errors="replace")
    ran, skipped = (sum(int(one or other or 1) for one, other in pattern.findall(text)) for pattern in (_RAN, _SKIPPED))
    return ran, skipped


def is_as_far_as(output: Output, last: Showing, *, some_remain: bool) -> bool:
    """Whether the same command went through all that it did last time, as far as its output tells."""
    if last.question != checksum(output.question) or output.purpose.filtered:
        return False
    if (output.result.exit_code or 0) >= _FIRST_SIGNAL_STATUS or _STOPPED.search(output.text):
        return False
    (ran, skipped), (ran_before, skipped_before) = counts(output), last.counts
    if ran < ran_before or skipped > skipped_before:
        return False
    # A status of 0 may be that of `|| true`, so the output must say so too.
    return some_remain or (not (output.problems or output.result.failed) and bool(_SUCCEEDED.search(output.text)))
