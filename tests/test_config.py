from dataclasses import dataclass

import pytest

from memex import config
from memex.errors import ConfigError


@dataclass(frozen=True)
class Sample(config.Section):
    table = "sample"

    program: str = "safe"
    seconds: float = 1.0
    budget: int = config.project_may(10, min)
    skip: tuple[str, ...] = config.project_may((), config.extend)


def test_a_project_changes_only_what_it_is_allowed_to(project, configure):
    configure('[sample]\nseconds = 2\nbudget = 20\nskip = ["a"]')
    (project / ".memex.toml").write_text('[sample]\nprogram = "theirs"\nbudget = 99\nskip = "b"')
    assert config.load(Sample, project) == Sample("safe", 2.0, 20, ("a", "b"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
def test_settings_are_read_however_they_were_saved(configure, encoding):
    configure("").write_bytes('[sample]\r\nprogram = "café crème"\r\n'.encode(encoding))
    assert config.load(Sample).program == "café crème"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[sample\n", "line 1"),
        ("sample = 1", "must be a table"),
        ("[sample]\nbudget = true", "budget must be a whole number"),
        ("[sample]\nseconds = -1", "seconds must be a number"),
        ("[sample]\nskip = [1]", "list of strings"),
        ("version = 2", "memex upgrade"),
    ],
)
def test_a_bad_setting_names_the_file_and_the_cause(configure, text, cause):
    configure(text)
    with pytest.raises(ConfigError, match=f"config.toml.*{cause}"):
        config.load(Sample)
