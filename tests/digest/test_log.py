import random
import re

import pytest

from benchmarks.digest_cases import FIXTURES, SETTINGS, load
from memex.digest import digest
from memex.digest.scoring import sample

ERROR = "src/cart.c:12:3: error: 'total' undeclared"


def text_of(lines, **options):
    return digest("".join(f"{line}\n" for line in lines).encode(), ref="r1234567", **options).text


def around(*middle, line="Compiling unit_{}.c", count=1000):
    return [*map(line.format, range(count)), *middle, *map(line.format, range(count, 2 * count))]


def words(chance, count):
    return " ".join("".join(chance.choices("ghjkmpqvwxyz", k=6)) for _ in range(count))


@pytest.mark.parametrize("setting", SETTINGS)
@pytest.mark.parametrize("case", load(FIXTURES), ids=lambda case: case.name)
def test_a_really_broken_build_keeps_its_diagnosis_in_2_kb(case, setting):
    assert case.missed(digest(SETTINGS[setting](case.log), budget=2048, ref="r1234567").text) == []


def test_an_error_in_the_middle_comes_with_its_number_and_its_block():
    reply = text_of(around(ERROR, "   12 |   return total;"), exit_code=2)
    assert reply.startswith("[exit 2]\n")
    assert f"1001: {ERROR}\n" in reply and "return total;" in reply


def test_repeats_fold_into_a_count_that_adds_up():
    reply = text_of(around(ERROR))
    assert int(re.search(r"\+(\d+) similar", reply)[1]) + reply.count("Compiling") == 2000
    assert len(reply) < 600


def test_colours_stamps_and_redraws_are_gone():
    stamp = "build\tRun make\t2026-04-22T16:09:37.3353845Z "
    reply = text_of(stamp + line for line in around("10%\r50%\r\x1b[2K\x1b[1;31merror:\x1b[0m no rule\r"))
    assert "1001: error: no rule\n" in reply and "2026" not in reply


def test_backspaces_rub_out_a_counter():
    counter = "".join(f"({n} tests)" + "\b" * len(f"({n} tests)") for n in range(100))
    assert "1001: totals *** Failed!\n" in text_of(around(f"{counter}totals *** Failed!"))


def test_a_redraw_does_not_hide_a_failure():
    assert "error: disk gone" in text_of(around("error: disk gone\rprogress 51%"))


def test_a_failure_is_found_among_a_million_redraws():
    assert "error: disk gone" in text_of(["start", "at 1%\r" * 500_000 + "error: disk gone\r" + "at 2%\r" * 500_000])


def test_a_regular_expression_is_not_taken_for_a_colour():
    assert "^[[:alpha:]]+" in text_of(around("error: no match for ^[[:alpha:]]+"))


def test_a_huge_line_is_shortened_around_its_failure():
    reply = text_of(["x=1; " * 200_000 + "TypeError: cart is null " + "y=2; " * 200_000])
    assert "TypeError: cart is null" in reply and "shortened from 1 line" in reply


def test_an_answer_in_a_huge_line_outlasts_the_failure_words_after_it():
    line = "é=1; " * 99_000 + "quota is 40 " + "panic error denied é " * 99_000 + "the end"
    assert "quota is 40" in text_of([line], intent="quota")


def test_library_frames_fold_and_the_users_stay():
    library = [f'  File "/v/site-packages/lib/m{n}.py", line 3, in call\n    return inner{n}()' for n in range(30)]
    trace = ["Traceback (most recent call last):", '  File "app/pay.py", line 7, in charge', *library, "KeyError: 'id'"]
    reply = text_of(around(*trace))
    assert "app/pay.py" in reply and "KeyError: 'id'" in reply
    assert reply.count("site-packages") <= 2 and "library lines]" in reply


def test_the_failed_step_outranks_errors_in_scripts_and_other_steps():
    echo = [f'echo "error: {words(random.Random(n), 5)}"' for n in range(50)]
    other = [f"fatal: {words(random.Random(n), 5)}" for n in range(50)]
    log = ["##[group]Run setup", "##[endgroup]", *other, "##[group]Run check", *echo, "env:", "##[endgroup]"]
    log += ["These files need formatting:", "src/cart.js", "##[error]Process completed with exit code 1."]
    reply = text_of([*log, "Post job cleanup.", *other], budget=500)
    assert "need formatting:" in reply and "src/cart.js" in reply and "Run check" in reply


def test_a_group_that_a_script_opens_holds_real_output():
    groups = [line for name in "abcdefgh" for line in (f"##[group]Run suite {name}", *around(count=30), "##[endgroup]")]
    groups.insert(20, ERROR)
    assert ERROR in text_of(["##[group]Run make", "env:", "##[endgroup]", *groups, "##[error]exit code 1"], budget=400)


def test_a_document_is_read_from_its_start_whatever_its_words():
    lines = [words(random.Random(n), 3 + n % 9) for n in range(300)]
    lines[150] = "Error: this heading only describes one"
    assert all(line in text_of(lines, name="guide.md") for line in lines[:20])


def test_answers_come_first_and_the_failure_still_shows():
    lines = [ERROR, *around("2026-01-05 10:11:12 INFO listening on port 8443", line="worker {} listening")]
    reply = text_of(lines, intent="which port is it listening on?", budget=600)
    assert reply.index("10:11:12 INFO listening on port 8443") < reply.index(ERROR)


@pytest.mark.parametrize(
    ("intent", "answer"),
    [
        ("order 123", "order 123 shipped"),
        ("migrations applied", "Applying migration zeta"),
        ("数据库连接", "数据库连接已建立"),
    ],
)
def test_an_intent_matches_whole_numbers_word_stems_and_chinese(intent, answer):
    reply = text_of(around(answer, line="order 123{} shipped"), intent=intent, budget=400)
    assert f"1001: {answer}" in reply


def test_a_question_about_a_failure_is_not_answered_by_lines_that_went_well():
    reply = text_of(around("upload of x.tar refused", line="upload of part {} done"), intent="why did the upload fail?")
    assert reply.count("done") <= 3
    assert "1001: upload of x.tar refused" in reply.partition("Also:")[0]


def test_an_intent_without_a_match_says_so():
    assert "Nothing matches the intent" in text_of(around(), intent="kubernetes")


class TestTooLargeToReadWhole:
    @pytest.fixture(autouse=True)
    def small_limits(self, monkeypatch):
        monkeypatch.setattr(sample, "WHOLE_LINES", 100)
        monkeypatch.setattr(sample, "_FIRST_ALLOWANCE", 50)
        monkeypatch.setattr(sample, "_FORMS", 2000)

    @staticmethod
    def log(line, needle):
        chance = random.Random(1)
        lines = [line(chance) for _ in range(30_000)]
        return [*lines[:17_000], needle, *lines[17_000:]]

    @pytest.mark.parametrize(
        ("line", "needle"),
        [
            (lambda r: f"request {r.getrandbits(64):x} done", "the ledger is off by one"),
            (lambda r: f"batch {r.randrange(999)}: 0 failed", "batch 7: 3 failed"),
            (lambda r: f'"GET /a/{r.randrange(999)}" 200 12', '"GET /a/1" 503 12'),
            (lambda r: words(r, 8), ERROR),
            (lambda r: f"ERROR: {words(r, r.randint(3, 7))} failed", ERROR),
            (lambda r: f"ERROR {words(r, r.randint(3, 7))}", "FATAL replica lost"),
        ],
    )
    def test_the_one_line_that_differs_is_found(self, line, needle):
        assert f"17001: {needle}" in text_of(self.log(line, needle))

    def test_an_answer_is_found_among_lines_that_share_its_words(self):
        log = self.log(lambda r: f"depot {words(r, 6)}", "depot Tromsø has 7 pallets")
        assert "17001: depot Tromsø has 7 pallets" in text_of(log, intent="TROMSØ depot")

    def test_a_runaway_loop_is_counted_and_hides_nothing(self):
        loop = ["tick", "tock goes the clock"] * 60_000
        reply = text_of([*loop, ERROR, *loop])
        assert f"120001: {ERROR}" in reply
        assert int(re.search(r"tick \[\+(\d+) similar", reply)[1]) + reply.count("tick") == 120_000

    def test_counts_cover_lines_that_were_never_judged(self):
        reply = text_of(around(ERROR, count=20_000))
        assert int(re.search(r"\+(\d+) similar", reply)[1]) + reply.count("Compiling") == 40_000
