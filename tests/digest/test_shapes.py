import gzip
import json
import re

import pytest

from memex.digest import digest
from memex.digest.kinds import json_value, records


def text_of(output, **options):
    return digest(output.encode() if isinstance(output, str) else output, ref="r1234567", **options).text


def matches(files, each=5):
    return "".join(f"{path}:{n}:    old_name({n})\n" for path in files for n in range(1, each + 1))


def orders(count=2000):
    rows = [{"id": n, "state": "paid", "cents": 100 + n % 50} for n in range(count)]
    rows[700]["state"], rows[1300]["cents"] = "refunded", 987654
    return rows


def as_csv(rows, delimiter=","):
    return "".join(delimiter.join(map(str, row)) + "\r\n" for row in [rows[0], *map(dict.values, rows)])


def test_a_search_names_every_file_before_any_match():
    files = [f"src/pkg{n % 7}/module_{n}.py" for n in range(80)]
    names, _, quotes = text_of(matches(files)).partition("Some matches:")
    assert "400 matches in 80 files" in names and all(f"{path} (5)" in names for path in files)
    assert "old_name" in quotes and "old_name" not in names


def test_files_with_spaces_or_no_extension_are_named_too():
    output = "".join(f"{path}:old_name\n" for path in ["src/a.py"] * 900 + ["my notes.txt", "Makefile"])
    assert all(f"{path} (1)" in text_of(output) for path in ("my notes.txt", "Makefile"))


def test_more_files_are_grouped_by_folder_and_still_all_named():
    reply = text_of(matches(f"services/billing/handlers/m{n}.py" for n in range(300)))
    assert all(f" m{n}.py" in reply for n in range(300)) and "cut" not in reply


def test_a_list_that_is_cut_says_so_and_counts_folders():
    reply = text_of(matches(f"src/pkg{n % 3}/module_{n}.py" for n in range(3000)))
    named = int(re.search(r"The list is cut: (\d+) of 3,000 files", reply)[1])
    assert named == reply.partition("Some matches")[0].count("module_") > 100 and "src/pkg0/ 1,000 files" in reply


def test_context_lines_are_not_matches_and_complaints_are_kept():
    output = "".join(f"a{n % 9}.py-{n}-before: x\na{n % 9}.py:{n}:hit\n--\n" for n in range(500))
    reply = text_of(output + "grep: secret: Permission denied\n", command="grep -rn -B1 hit .", exit_code=2)
    assert "500 matches in 9 files" in reply and "Permission denied" in reply


def test_compiler_errors_are_not_taken_for_a_search():
    assert "matches" not in text_of("".join(f"m{n}.py:3: error: Name 'x' is not defined\n" for n in range(400)))


def test_long_lines_with_a_slash_are_not_taken_for_paths():
    assert "paths" not in text_of(f"{'ab/c' * 900} error\n" * 9)


def test_a_file_list_gives_kinds_folders_and_the_path_asked_for():
    output = "".join(f"./lib/part{n % 4}/file{n}.js\n" for n in range(4000)) + "./etc/deep/nginx.conf\n"
    reply = text_of(output, intent="nginx")
    assert "4,001 paths (4,000 .js" in reply and "./lib/part2/ 1,000 paths" in reply
    assert "4001: ./etc/deep/nginx.conf" in reply


def test_an_error_after_a_file_list_is_shown():
    output = "".join(f"lib/file{n}.js\n" for n in range(2000)) + "tar: lib/x: Cannot open: No space left on device\n"
    assert "No space left on device" in text_of(output)


@pytest.mark.parametrize(
    "render",
    [
        lambda rows: json.dumps({"page": 1, "orders": rows}),
        lambda rows: json.dumps(rows, indent=2),
        lambda rows: "\n".join(map(json.dumps, rows)),
        lambda rows: f"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n\r\n{json.dumps(rows)}",
        lambda rows: f"// saved by hand\n{json.dumps(rows, indent=1)[:-2]},\n]",
        lambda rows: "[\n" + ",\n".join(map(json.dumps, rows)) + "\n]",
        as_csv,
        lambda rows: "Orders, exported\n\n" + as_csv(rows, ";"),
        lambda rows: as_csv(rows, "\t").encode("utf-16"),
        lambda rows: as_csv(rows, " | "),
        lambda rows: as_csv(rows, "    ").replace("id    state    cents", "ID    STATE    CENTS"),
    ],
)
def test_records_give_their_shape_size_odd_rows_and_the_row_asked_for(render):
    reply = text_of(render(orders()), intent="1777")
    assert "2,000" in reply and "paid ×1,999, refunded ×1" in reply and "number 100 to 987654" in reply
    answer, unusual = reply.split("Unusual rows:")
    assert re.search(r"1777\W+(state\W+)?paid", answer)
    assert "refunded" in unusual and "987654" in unusual


def test_a_record_whose_free_text_reports_a_failure_is_quoted():
    rows = [{"id": n, "said": "fatal: disk gone" if n == 900 else f"packed parcel {n}"} for n in range(2000)]
    assert "fatal: disk gone" in text_of(as_csv(rows)).partition("Unusual rows:")[2]


def test_a_json_error_beside_much_data_is_shown():
    assert '.error: "quota exceeded"' in text_of(json.dumps({"data": orders(), "error": "quota exceeded"}))


def test_json_too_large_to_parse_is_outlined_from_its_start(monkeypatch):
    monkeypatch.setattr(json_value, "PARSED_BYTES", 10_000)
    monkeypatch.setattr(json_value, "_START_BYTES", 10_000)
    reply = text_of(json.dumps({"orders": orders()}), intent="refunded")
    assert "as its first" in reply and "cents: number" in reply and '"state": "refunded"' in reply


def test_rows_past_the_profile_are_still_sifted(monkeypatch):
    monkeypatch.setattr(records, "PROFILED_BYTES", 1000)
    monkeypatch.setattr(records, "_START_BYTES", 1000)
    rows = orders(60_000)
    rows[40_000]["state"] = "failed"
    reply = text_of(as_csv(rows))
    assert "the first " in reply and "40002: 40000,failed" in reply and "60,001 lines" in reply


@pytest.mark.parametrize(
    ("cell", "read"),
    [
        ("1,234.5", "1234.5"),
        ("1234,5", "1234.5"),
        ("1,234", "to 1234"),
        ("$1,23,456", "to 123456"),
        ("1.234,5", "1234.5"),
        ("1 234", "to 1234"),
    ],
)
def test_numbers_with_separators_are_numbers(cell, read):
    rows = orders()
    rows[1300]["cents"] = cell
    assert read in re.search("cents: .*", text_of(as_csv(rows, ";")))[0]


def test_a_column_with_decimal_commas_has_no_thousands():
    rows = [{**row, "cents": "2,5"} for row in orders()]
    rows[1300]["cents"] = "1,234"
    assert "1.234 ×1" in text_of(as_csv(rows, ";"))


def test_a_page_past_the_cap_keeps_to_the_budget():
    page = "<!DOCTYPE html><main>" + "".join(f"<p class='{'x' * 200}'>Paragraph {n} is short.</p>" for n in range(500))
    assert len(text_of(page, cap=24_000).encode()) <= 4096


def test_an_error_after_json_is_shown():
    assert "2: error: not all pages were read" in text_of(json.dumps(orders()) + "\nerror: not all pages were read\n")


def test_broken_json_is_read_as_a_log():
    assert "curl: (18) transfer failed" in text_of(
        json.dumps(orders(), indent=1)[:-50] + "\ncurl: (18) transfer failed"
    )


def test_html_becomes_markdown_with_the_answer():
    sections = "".join(f"<h2>Part {n}</h2><p>{'Plain words here. ' * 20}</p>" for n in range(60))
    page = f"<!DOCTYPE html><title>Guide</title><main>{sections}<p>Set <code>retries</code> to 5.</p></main>"
    reply = text_of(page, intent="retries")
    assert "## Part 3" in reply and "Set `retries` to 5." in reply and "<p>" not in reply


@pytest.mark.parametrize(
    ("data", "kind"),
    [
        (b"\x89PNG\r\n\x1a\n" + bytes(50), "PNG image"),
        (gzip.compress(b"a", mtime=0), "gzip"),
        (bytes(range(256)) * 99, "data"),
    ],
)
def test_binary_is_one_line(data, kind):
    first, footer = text_of(data).splitlines()
    assert first.startswith(f"Binary output: {kind}") and "memex read r1234567 --raw" in footer


def test_stderr_follows_a_shape_and_is_numbered_after_stdout(tmp_path):
    (out := tmp_path / "out").write_text(json.dumps(orders()))
    (err := tmp_path / "err").write_text("error: page 2 timed out\n")
    reply = text_of([out, err], exit_code=1)
    assert "list of 2,000" in reply and "2: error: page 2 timed out" in reply


@pytest.mark.parametrize("render", [json.dumps, lambda rows: "\n".join(map(json.dumps, rows))], ids=["array", "lines"])
def test_long_strings_give_way_to_the_other_fields_of_a_quoted_row(render):
    rows = [
        {"id": n, "about": f"{n} {'packed ' * 60}", "state": "open", "owner": f"dev{n}", "log": f"{n} {'sent ' * 60}"}
        for n in range(300)
    ]
    rows[211] |= {"state": "lost"}
    rows[77] |= {"log": f"{'sent ' * 20}FATAL: disk gone"}
    unusual = text_of(render(rows)).partition("Unusual rows:")[2]
    assert re.search(r'211,.*"lost".*"dev211".*"211 sent', unusual) and "FATAL: disk gone" in unusual
    assert '"dev0"' in unusual
