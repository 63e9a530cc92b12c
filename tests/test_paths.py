import pwd

import pytest

from memex import paths


def test_a_home_that_cannot_be_found_is_never_a_folder_in_the_project(monkeypatch):
    monkeypatch.setenv("MEMEX_HOME", "~no-such-user/memex")
    monkeypatch.delenv("HOME")
    monkeypatch.setattr(pwd, "getpwuid", {}.__getitem__)
    for folder in (paths.config_dir, paths.data_dir):
        with pytest.raises(RuntimeError, match="home directory"):
            folder()
