name: check

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # the upgrade test installs an earlier commit
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Install the sandbox and the programs that tests run
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq bubblewrap ripgrep zsh
          # Ubuntu forbids the user namespaces that bubblewrap needs.
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Install the programs that tests run
        if: runner.os == 'macOS'
        run: brew install ripgrep
      - run: scripts/check
