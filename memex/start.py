"""What the launcher runs, as `python -I -S start.py …`: no project folder on the path, and no site set-up yet."""

import sys

if __name__ == "__main__":
    sys.path.append(__file__.rsplit("/", 2)[0])
    if sys.argv[1:2] != ["hook"]:
        import site

        site.main()
    from memex.__main__ import main

    main()
