"""Running a parser with a time limit.

A thread that is stuck in a parser or a regular expression cannot be stopped and holds up the whole server, so the
work goes to a child process.
"""

import math
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from typing import Any, TypeVar, cast

from memex.errors import MemexError

Result = TypeVar("Result")


class Stopped(MemexError):
    """The child ended with no answer, which need not be the input's fault."""


def run(seconds: float, function: Callable[..., Result], *arguments: Any) -> Result:
    """What a module's `function` returns or the MemexError that it raises. Raises TimeoutError after `seconds`."""
    # -P keeps the project's folder from shadowing modules.
    command = [sys.executable, "-P", "-c", f"import {__name__} as child; child.serve({math.ceil(seconds)})"]
    try:
        child = subprocess.run(command, input=pickle.dumps((function, arguments)), capture_output=True, timeout=seconds)
    except subprocess.TimeoutExpired:
        raise TimeoutError from None
    if child.returncode:
        raise Stopped("the reader stopped before its end")
    if isinstance(result := pickle.loads(child.stdout), MemexError):
        raise result
    return cast(Result, result)


def serve(seconds: int) -> None:
    signal.alarm(seconds + 1)  # in case the parent is killed first
    function, arguments = pickle.load(sys.stdin.buffer)
    try:
        with redirect_stdout(sys.stderr):
            result = function(*arguments)
    except MemexError as error:
        result = error
    pickle.dump(result, sys.stdout.buffer)
