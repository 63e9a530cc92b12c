"""A service's log comes as its forms of line, and no fold joins lines whose outcomes differ."""

import json
import random
import re
import tracemalloc

import pytest

from memex.digest.kinds import service
from memex.digest.request import Request
from memex.digest.scoring import sample
from memex.digest.thresholds import Reading
from tests.digest.support import WORDS, text_of

FORMS = {
    "pairs": lambda t, s, d: f"2026-03-01T{t}.123Z INFO GET /cart status={s} dur={d}ms",
    "access": lambda t, s, d: f'192.0.2.{d % 200} - - [01/Mar/2026:{t} +0000] "GET /cart HTTP/1.1" {s} {d}',
    "compose": lambda t, s, d: f"web-1  | 2026-03-01 {t},123 INFO handled /cart -> {s} in {d} ms",
    "syslog": lambda t, s, d: f"Mar  1 {t} host shop[12]: GET /cart {s} {d}ms",
    "json": lambda t, s, d: json.dumps(
        {"time": f"2026-03-01T{t}Z", "level": "info", "msg": "cart done", "status": s, "ms": d}
    ),
}


def clock(n):
    return f"{10 + n // 3600}:{n // 60 % 60:02}:{n % 60:02}"


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_each_status_and_outlier_has_its_count_and_its_first_and_last_time(form):
    reply = text_of(
        [form(clock(n), 503 if 200 <= n < 300 else 200, 9000 if n in (30, 40) else 20 + n % 50) for n in range(900)]
    )
    assert re.search(r"503.*×100 .*10:03:20 to 10:04:59", reply) and re.search(
        r"200.*×800 .*10:00:00 to 10:14:59", reply
    )
    assert re.search(r"9000.*far above the rest ×2 .*10:00:30 to 10:00:40", reply)


def test_a_word_with_few_values_is_counted_and_a_traceback_stays_with_its_entry():
    log = [f"2026-03-01 {clock(n)} INFO payment for order {n} was {'held' if n == 77 else 'taken'}" for n in range(600)]
    log[300:300] = [
        "2026-03-01 10:05:00 ERROR job crashed",
        "Traceback (most recent call last):",
        '  File "pay.py", line 7',
        "KeyError: 'id'",
    ]
    reply = text_of(log)
    assert (
        "held ×1 2026-03-01 10:01:17" in reply
        and "ERROR job crashed\n302: Traceback" in reply
        and "KeyError: 'id'" in reply
    )


OUTCOMES = [
    ("status=200", "status=404", "status=500", "status=503"),
    ("exit code 0", "exit code 1", "exit code 137"),
    ("result=kept", "result=dropped"),
    ("passed", "failed"),
]


@pytest.mark.parametrize("way", ["service", "log", "sampled"])
@pytest.mark.parametrize("seed", range(8))
def test_a_fold_never_counts_a_line_with_another_outcome(seed, way, monkeypatch):
    chance, outcomes = random.Random(seed), OUTCOMES[seed % 4]
    drawn = chance.choices(outcomes, [100, *chance.choices([1, 3, 30], k=len(outcomes) - 1)], k=1200)
    if way == "sampled":
        monkeypatch.setattr(sample, "WHOLE_LINES", 100)
        monkeypatch.setattr(Reading, "WALKED_BYTES", 0)
    stamp = "" if way == "log" else "2026-03-01 {} INFO "
    reply = text_of(
        [f"{stamp.format(clock(n))}job /{chance.choice(WORDS)} {n} ended: {each}" for n, each in enumerate(drawn)]
    )
    folds = re.findall(r"ended: (.+?) \[[×+≥]+([\d,]+)", reply)
    assert folds and all(int(count.replace(",", "")) <= drawn.count(outcome) for outcome, count in folds)
    assert all(f"ended: {outcome}" in reply for outcome in set(drawn))


def test_times_in_seconds_since_1970_stay_whole():
    reply = text_of(json.dumps({"level": "info", "ts": 1772359200 + n, "msg": "cart done"}) for n in range(900))
    assert "1772359200 to 1772360099" in reply


def test_klogs_levels_are_not_folded_together():
    reply = text_of(f'{"E" if 70 <= n < 100 else "I"}0301 {clock(n)}.1 1 sync.go:8] "Sync" n={n}' for n in range(900))
    assert re.search(r"ERROR .*×30 0301 10:01:10 to 10:01:39", reply) and re.search(r"INFO .*×870", reply)


def test_an_outlier_on_either_side_is_quoted():
    log = [
        f"2026-03-01 {clock(n)} INFO sent /f{n} bytes={0 if n == 70 else 5000 + n} "
        f'took="{9000 if n == 90 else 20 + n % 30}ms"'
        for n in range(900)
    ]
    reply = text_of(log)
    assert "far below the rest ×1 2026-03-01 10:01:10" in reply and log[70] in reply and log[90] in reply


def test_memory_does_not_grow_with_the_log(tmp_path):
    def peak(count):
        (log := tmp_path / "log").write_text(
            "".join(f"{FORMS['pairs'](clock(n), 200, n % 50)}\n" for n in range(count))
        )
        tracemalloc.start()
        try:
            assert f"×{count:,} " in service.condense([log], Request(4000)).text
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(100)  # loads the rules
    assert peak(50_000) < peak(12_000) * 1.3
