import io
from pathlib import Path

import pytest

from memex.caller import Caller
from memex.digest.keeping import keep_and_digest
from memex.errors import BadInput, Refused
from memex.store import runs

FILLER = b"".join(b"step %d\n" % n for n in range(3000))
LOG = FILLER + b"error: no rule\n" + FILLER


def caller():
    return Caller(Path.cwd())


@pytest.mark.parametrize("form", [bytes, io.BytesIO, lambda data: Path("log").write_bytes(data) and Path("log")])
def test_output_is_kept_as_a_finished_run(form):
    result = keep_and_digest(caller(), form(LOG), command="make", exit_code=2)
    run = runs.load(result.ref)
    assert (run.stdout.read_bytes(), run.command, run.exit_code, run.finished) == (LOG, "make", 2, True)
    assert "error: no rule" in result.text


def test_output_that_is_shown_whole_is_not_stored():
    assert keep_and_digest(caller(), b"short\n").ref is None
    assert runs.every_ref() == []


def test_short_output_that_had_to_be_decoded_is_stored():
    result = keep_and_digest(caller(), "short\n".encode("utf-16"))
    assert result.text == "short\n" and result.ref


def test_a_home_that_cannot_be_written_gives_a_digest_that_says_so(data):
    data.write_text("a file, where the folder should be")
    result = keep_and_digest(caller(), io.BytesIO(LOG), exit_code=1)
    assert result.ref is None and result.text.startswith("[exit 1; log not kept")
    assert "3001: error: no rule" in result.text and "memex_read" not in result.text


def test_the_budget_and_the_input_limit_are_settings(configure):
    configure("[digest]\nbudget = 300\ninput_limit = 10000")
    result = keep_and_digest(caller(), io.BytesIO(LOG))
    assert result.bytes_out <= 300 and result.bytes_in == 10_000 and "input cut at 10.0 KB" in result.text
    Path("log").write_bytes(LOG)
    with pytest.raises(Refused, match="input_limit"):
        keep_and_digest(caller(), Path("log"))


@pytest.mark.parametrize("name", ["absent.log", "."])
def test_a_path_that_is_no_file_is_refused(name):
    with pytest.raises(BadInput, match="cannot be read"):
        keep_and_digest(caller(), Path(name))
