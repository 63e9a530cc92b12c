"""Failing tests come as one block for each cause."""

import random
import re
import subprocess
import sys

import pytest

from tests.digest.support import FORMS, WORDS, text_of

RUNNERS = FORMS["runners"]


def suite(runner, tests):
    reports = (
        RUNNERS[runner].format(n=n, t=test, m=f"the {cause} is stale", f=cause)
        for n, (test, cause) in enumerate(tests, 1)
    )
    return "\n".join([*reports, f"{len(tests)} failing, 9 passing\n"])


def blocks(reply):
    return re.split(r"(?m)^(?=\d+: )", reply.partition("Also failing")[0].partition("Other lines")[0])[1:]


@pytest.mark.parametrize("runner", RUNNERS)
def test_each_cause_has_its_count_a_test_its_message_and_its_place(runner):
    tests = [
        (f"test_{cause}_{n}", cause) for cause, count in zip(WORDS, (60, 5, 2), strict=False) for n in range(count)
    ]
    reply = text_of(suite(runner, tests), exit_code=1)
    assert "67 failed tests, 3 causes" in reply and "test_cart_1" in reply
    for block, cause, more in zip(blocks(reply), WORDS, (59, 4, 1), strict=False):
        assert f"test_{cause}_0" in block and f"and {more} more" in block and f"the {cause} is stale" in block
        assert re.search(rf'{cause}\S*\.\w+(?::|", line |:line )7\b', block) and "passes" not in block


@pytest.mark.parametrize("seed", range(40))
def test_no_line_stands_under_another_tests_name(seed):
    chance = random.Random(seed)
    tests = [(f"test_{cause}_{n}", cause) for n, cause in enumerate(chance.choices(WORDS, k=chance.randint(40, 80)))]
    budget = chance.choice([450, 700, 1500, 3000])
    reply = text_of(suite(chance.choice(list(RUNNERS)), tests), budget=budget, exit_code=1)
    assert len(reply.encode()) <= budget and blocks(reply)
    for block in blocks(reply):
        assert len({word for word in WORDS if re.search(rf"test_{word}_|the {word} is", block)}) == 1


def test_one_fault_that_trips_many_assertions_does_not_hide_the_next():
    report = "____ test_{0} ____\n\n>   check()\nE   {1}\n\n{2}: Error\n"
    tripped = [report.format(n, f"assert 'free' == {n}", f"test_a.py:{n}") for n in range(300)]
    reply = text_of([*tripped[:200], report.format("rare", "OSError: disk gone", "io.py:9"), *tripped[200:]])
    assert "disk gone" in reply and "io.py:9" in reply and "more tests not named" in reply


def test_causes_take_more_than_the_budget_only_where_a_cap_allows():
    output = suite("pytest", [(f"test_{a}_{b}", f"{a}_{b}") for a in WORDS[:6] for b in WORDS])
    assert len(text_of(output)) <= 4096 and text_of(output, cap=24_000).count("is stale") == 84


def test_a_build_error_and_findings_beside_failing_tests_are_kept():
    others = "src/cart.c:3:1: error: unknown type name 'money'\nld: cannot find -lcart\n"
    reply = text_of(others + suite("jest", [(f"test_{n}", "cart") for n in range(40)]), exit_code=1)
    assert "unknown type name 'money'" in reply and "cannot find -lcart" in reply


def real_pytest(folder, source):
    (folder / "test_it.py").write_text(source)
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "test_it.py"]
    environment = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONDONTWRITEBYTECODE": "1"}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True).stdout


def test_a_real_pytest_run(tmp_path):
    (tmp_path / "shop.py").write_text("def price(item):\n    return {}[item]\n")
    tests = "import shop, pytest\n@pytest.mark.parametrize('n', range(30))\ndef test_price(n):\n    shop.price(n)\n"
    output = real_pytest(tmp_path, tests + "def test_sum():\n    assert 1 < 2\n    assert [1, 2] == [1, 3]\n")
    first, second = blocks(reply := text_of(output, exit_code=1))
    assert "test_it.py::test_price[0] and 29 more" in first and "shop.py:2" in first and "KeyError: 0" in first
    assert "[1, 2] == [1, 3]" in second and "1 < 2" not in second and "test_price[29]" in reply


def test_a_cause_has_its_callers_its_other_values_and_every_tests_name(tmp_path):
    source = """import pytest
def rate(code): return {"EUR": 1}[code]
def total(code): return rate(code.lower())
class TestTotalsOfABasketInSeveralCurrenciesWithCouponsAndVouchers:
    @pytest.mark.parametrize("n", range(50))
    def test_total(self, n): assert total("EUR")
@pytest.mark.parametrize("text", ["a  b", "x/y"])
def test_slug(text): assert text == "slug"
"""
    reply = text_of(real_pytest(tmp_path, source), exit_code=1)
    assert "52 failed tests, 2 causes" in reply and "FAILED test_it.py::test_slug[a  b] and 1 more" in reply
    assert "from test_it.py:3, test_it.py:6\n" in reply and "assert 'x/y' == 'slug'" in reply
    assert all(f"test_total[{n}]" in reply for n in range(50))
