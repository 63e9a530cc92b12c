"""The launcher: the one lasting path that hosts' settings name.

Only this script knows where memex is installed, so an upgrade or a move changes no host's settings
(and revokes no trust in them). It also carries the data folder's place to hosts that start servers
with a bare environment.
"""

import os
import re
import shlex
import sys
from pathlib import Path

from memex import paths

_CARRIED = ("MEMEX_HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME")
START = Path(__file__).parent.parent / "start.py"


def path() -> Path:
    return paths.config_dir() / "bin/memex"


def program() -> str:
    """How a shell command should call memex."""
    beside_python = Path(sys.executable).parent / "memex"
    return next((str(each) for each in (path(), beside_python) if each.exists()), "memex")


def script() -> str:
    places = {name: os.path.abspath(os.path.expanduser(os.environ[name])) for name in _CARRIED if os.environ.get(name)}
    carried = "".join(f'[ -n "${name}" ] || export {name}={shlex.quote(value)}\n' for name, value in places.items())
    return f"""#!/bin/sh
# Written by memex setup. Hosts start memex through this file.
{carried}python={shlex.quote(sys.executable)}
start={shlex.quote(str(START))}
if [ -x "$python" ] && [ -f "$start" ]; then
  exec "$python" -I -S "$start" "$@"
fi
# memex has moved, or is gone.
for other in "$(command -v memex)" "$HOME/.local/bin/memex"; do
  case $other in
  /*) if [ -x "$other" ] && ! [ "$other" -ef "$0" ]; then exec "$other" "$@"; fi ;;
  esac
done
[ "$1" = hook ] && exit 0
echo "memex: no longer installed at $python. Install it again, then run: memex setup install" >&2
exit 127
"""


def leads_to() -> list[Path]:
    """The Python and the script that the installed launcher starts; none if there is no launcher."""
    try:
        found = re.findall(r"(?m)^(?:python|start)=(.+)$", path().read_text("utf-8", "surrogateescape"))
        return [Path(shlex.split(value)[0]) for value in found]
    except (OSError, ValueError):
        return []
