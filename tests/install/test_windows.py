import subprocess
import sys

import pytest

AS_ON_WINDOWS = (
    "import sys; sys.platform = 'win32'; sys.modules['fcntl'] = None; from memex.__main__ import main; main()"
)


@pytest.mark.parametrize(("arguments", "status"), [(["doctor"], 1), (["--help"], 1), (["hook", "pretooluse"], 0)])
def test_on_windows_every_command_gives_one_line_that_points_to_wsl(arguments, status):
    done = subprocess.run([sys.executable, "-c", AS_ON_WINDOWS, *arguments], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (status, "", 1)
    assert "WSL" in done.stderr
