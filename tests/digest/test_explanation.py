"""A failure comes with the lines that say what was wrong."""

import pytest

from tests.digest.test_surroundings import prose, text_of


def report(number, name):
    def value(total):
        return [f"         {{:{word}, {total if word == 'sum' else 1}}}," for word in ["a", "b", "c", "d", "sum", "e"]]

    opening = [f"  {number}) test {name} (CartTest)", f"     test/cart_test.exs:{number}0", "     Assertion failed"]
    return [*opening, "     left:  [", *value(number + 500), "     right: [", *value(number + 700), ""]


def test_the_first_of_many_failures_shows_its_place_and_where_its_values_part():
    log = [line for number, name in enumerate(prose(40), 1) for line in report(number, name)]
    reply = text_of([*log, "40 tests, 40 failures"], budget=1000)
    assert all(text in reply for text in ["cart_test.exs:10\n", "{:sum, 501}", "{:sum, 701}"])


def test_the_changes_of_a_long_diff_come_before_its_unchanged_lines():
    diff = [*prose(30, "    {}"), "  - price: 3", "  + price: 4", *prose(30, "    {}", 2)]
    reply = text_of([*["tick"] * 900, "● cart renders", *diff, *["tick"] * 900], budget=600)
    assert "- price: 3" in reply and "+ price: 4" in reply


@pytest.mark.parametrize("labels", [("Expected: ", "Received: "), ("- ", "+ ")])
def test_long_values_are_shortened_around_their_difference(labels):
    start, end = " ".join(prose(30)), " ".join(prose(30, seed=2))
    values = [f"  {label}{start} total={total} {end}" for label, total in zip(labels, (31, 47), strict=True)]
    reply = text_of([*["tick"] * 900, "● cart renders", *values, *["tick"] * 900], budget=1500)
    assert "total=31" in reply and "total=47" in reply


def test_a_failure_comes_with_its_heading_though_passed_lines_stand_between():
    links = ["FILE: guide.md", *prose(40, "  [✓] {}"), "  [✖] setup.md → Status: 404"]
    assert "guide.md" in text_of([*prose(300), *links, *prose(300, seed=2)], budget=500)


@pytest.mark.parametrize(
    "tag", ["    [junit] ", "[0] ", "12: ", "packages/cart test: ", "@shop/cart:test: ", "@shop/cart: "]
)
def test_a_runners_tag_hides_nothing(tag):
    passed = prose(200, "✓ fails with an error {}")
    log = [*passed[:100], "✕ adds an item", "  Expected: 3", "  Received: 4", *passed[100:]]
    reply = text_of([tag + line for line in log], budget=600)
    assert "adds an item" in reply and "Received: 4" in reply and reply.count("✓") <= 5


@pytest.mark.parametrize(
    ("heading", "warning", "error"),
    [
        ("src/{}.css", "  12:1  ⚠  {}", "  90:3  ✖  Unknown property"),
        ("FILE: /src/{}.php", " 12 | WARNING | {}", " 90 | ERROR   | Unknown property"),
    ],
)
def test_a_finding_that_has_only_a_line_number_comes_with_its_file(heading, warning, error):
    def file(name, *findings):
        return [heading.format(name), "FOUND SOME", *prose(150, warning, name), *findings, ""]

    reply = text_of([*file("menu"), *file("cart", error), *file("shop")], budget=700, exit_code=2)
    assert "Unknown property" in reply and heading.format("cart").removeprefix("FILE: ") in reply


def test_values_that_differ_only_in_spaces_keep_them():
    diff = ["E   AssertionError: texts differ", "E     - --help   Show it", "E     + --help    Show it"]
    reply = text_of([*["tick"] * 2000, *diff])
    assert "- --help   Show it" in reply and "+ --help    Show it" in reply


def test_a_hosts_result_is_shown_only_under_its_own_task():
    results = {40: "changed: [web2]", 150: 'fatal: [web2]: FAILED! => {"msg": "no package"}'}
    log = [row for n in range(300) for row in (f"TASK [step {n}] ****", "ok: [web1]", results.get(n, "ok: [web2]"), "")]
    numbers = [int(row.partition(":")[0]) for row in text_of(log, exit_code=2).splitlines()[1:-1]]
    assert 603 in numbers and all(number - (number - 1) % 4 in numbers for number in numbers)
