"""The `memex` program."""

import sys


def main() -> None:
    if sys.platform == "win32":
        print("memex does not run on Windows itself. Install it in WSL (https://aka.ms/wsl).", file=sys.stderr)
        # Some hosts block a tool call whose hook fails.
        sys.exit(0 if sys.argv[1:2] == ["hook"] else 1)
    # A hook runs on every tool call and cannot afford to load the command-line library.
    if sys.argv[1:2] == ["hook"] and {"-h", "--help"}.isdisjoint(sys.argv):
        from memex.hooks.client import main as hook

        hook(sys.argv[2:])
    else:
        from memex.cli.main import main as cli

        cli()


if __name__ == "__main__":
    main()
