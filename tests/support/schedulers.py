"""Stand-ins for crontab, systemctl and launchctl, on a PATH that has no real one."""

import os
import shutil
from pathlib import Path

_SCRIPTS = {
    "crontab": """
if [ "$1" = -l ]; then
  [ -f "$top/table" ] || { echo "no crontab for you" >&2; exit 1; }
  cat "$top/table"
else
  cat >"$top/table"
fi
""",
    "systemctl": "",
    "launchctl": "",
}


class Schedulers:
    def __init__(self, monkeypatch, *present):
        self.top = Path(os.environ["HOME"]).parent / "schedulers"
        (self.top / "bin").mkdir(parents=True)
        for name in ("cat", "git"):
            (self.top / "bin" / name).symlink_to(shutil.which(name))
        for name in present:
            self.stand_in(name, _SCRIPTS[name])
        monkeypatch.setenv("PATH", str(self.top / "bin"))

    def stand_in(self, name, body):
        file = self.top / "bin" / name
        file.write_text(f'#!/bin/sh\ntop={self.top}\necho "{name} $*" >>"$top/calls"\n{body}\n')
        file.chmod(0o755)

    @property
    def calls(self):
        return (self.top / "calls").read_text().splitlines() if (self.top / "calls").exists() else []

    @property
    def table(self):
        return self.top / "table"
