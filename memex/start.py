"""What the launcher runs, as `python -I -S start.py …`. Installed launchers name this file, so it must not move.

`-I` keeps the project's folder off the import path. `-S` skips Python's site set-up, which a hook rarely needs.
"""

import sys

if __name__ == "__main__":
    sys.path.append(__file__.rsplit("/", 2)[0])
    if sys.argv[1:2] != ["hook"]:
        import site

        site.main()
    from memex.__main__ import main

    main()
