"""Runs in the project's own Python, of any version: code from stdin, as if it were a script in the current folder."""

import os
import sys


def main() -> None:
    script, root = sys.argv[1:]
    source = sys.stdin.buffer.read()
    sys.argv = [script]
    sys.path[0] = os.getcwd()
    sys.path[1:1] = [root] if root != os.getcwd() else []
    sys.path += [path for path in [os.path.join(root, "src")] if os.path.isdir(path)]
    module = type(sys)("__main__")
    names = vars(module)
    names["__file__"] = script
    if "FILE_PATH" in os.environ:
        names["FILE_PATH"] = os.environ["FILE_PATH"]
    if "MEMEX_CONTENT" in os.environ:
        with open(os.environ.pop("MEMEX_CONTENT"), "rb") as file:
            content = file.read()
        names["FILE_CONTENT"] = content.decode("utf-8")
        # Only into Python's copy: with this much in the real environment, no other program could start.
        vars(os.environ)["_data"][b"FILE_CONTENT"] = content
    names["__launcher__"] = sys.modules["__main__"]
    sys.modules["__main__"] = module
    try:
        exec(compile(source.decode("utf-8", "surrogateescape"), script, "exec", dont_inherit=True), names)
    except Exception as error:
        trace = error.__traceback__ and error.__traceback__.tb_next
        sys.excepthook(type(error), error.with_traceback(trace), trace)
        sys.exit(1)


if __name__ == "__main__":
    main()
