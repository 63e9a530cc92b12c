#!/bin/sh
# Install memex into an environment of its own, wire it into your agent, and try it once.
#
#   ./install.sh [OPTION...]                          from a clone
#   cat install.sh | sh -s -- GIT_URL [OPTION...]     piped
#
# The options go to `memex setup install`. MEMEX_VENV and MEMEX_BIN choose the folders, PYTHON the
# interpreter, MEMEX_EXTRAS=semantic adds the extra, and MEMEX_KEEP_PATH=1 leaves your shell profile alone.
set -eu

fail() {
  echo "install.sh: $*" >&2
  exit 1
}

suits() {
  "$1" -I -c 'import sqlite3, sys
sqlite3.connect(":memory:").execute("CREATE VIRTUAL TABLE t USING fts5 (x)")
sys.exit(sys.version_info < (3, 11))' 2>/dev/null
}

find_python() {
  for name in ${PYTHON:+"$PYTHON"} python3 python3.14 python3.13 python3.12 python3.11 python; do
    if suits "$name"; then
      "$name" -I -c 'import sys; print(sys.executable)'
      return
    fi
  done
  fail "memex needs Python 3.11 or later, with SQLite's FTS5. Get one from python.org, Homebrew or \`uv python install\`."
}

# What pip and uv should install, for a folder, a wheel or any spelling of a git URL.
requirement() {
  case $1 in
  git+* | *://*.whl) url=$1 ;;
  *://*) url=git+$1 ;;
  *)
    if [ -e "$1" ]; then
      url=$("$python" -I -c 'import pathlib, sys; print(pathlib.Path(sys.argv[1]).resolve().as_uri())' "$1")
      if [ -f "$1/HEAD" ]; then url=git+$url; fi
    else
      case $1 in
      *@*:*) url=git+ssh://${1%%:*}/${1#*:} ;;
      *) fail "$1 is neither a folder nor a git URL. Give the URL that you would clone memex from." ;;
      esac
    fi
    ;;
  esac
  # An older pip refuses a git URL that has no host.
  case $url in git+file:///*) url=git+file://localhost/${url#git+file:///} ;; esac
  echo "memex${MEMEX_EXTRAS:+[$MEMEX_EXTRAS]} @ $url"
}

install_package() {
  if ! suits "$venv/bin/python"; then
    if [ -f "$venv/pyvenv.cfg" ]; then rm -rf "$venv"; fi
    "$python" -I -m venv --without-pip "$venv"
  fi
  if command -v uv >/dev/null 2>&1; then
    case $1 in *.whl) built= ;; *) built=yes ;; esac
    set -- --quiet --compile-bytecode --python "$venv/bin/python" --reinstall-package memex "$1"
    # uv cannot be told to prefer wheels, only to require them. Where some are missing, as on musl, it may build.
    uv pip install --only-binary :all: ${built:+--no-binary memex} "$@" 2>/dev/null || uv pip install "$@"
    return
  fi
  if "$venv/bin/python" -I -m pip --version >/dev/null 2>&1 || "$venv/bin/python" -I -m ensurepip >/dev/null 2>&1; then
    pip() { "$venv/bin/python" -I -m pip --quiet --disable-pip-version-check "$@"; }
  elif "$python" -m pip --version >/dev/null 2>&1; then
    pip() { "$python" -m pip --python "$venv/bin/python" --quiet --disable-pip-version-check "$@"; }
  else
    fail "$python has no pip. Install uv, or your system's python3-venv package, and run this again."
  fi
  # pip keeps an installed copy whose version number is the same.
  if [ -x "$venv/bin/memex" ]; then pip install --force-reinstall --no-deps "$1" || return; fi
  pip install --prefer-binary "$1"
}

put_on_path() {
  mkdir -p "$bin"
  if [ -e "$bin/memex" ] && ! grep -q 'memex.__main__' "$bin/memex"; then
    echo "$bin/memex is another program and was left alone. Run memex as $venv/bin/memex."
    return
  fi
  ln -sf "$venv/bin/memex" "$bin/memex"
  case :$PATH: in *:"$bin":*) return ;; esac
  line="export PATH=\"$bin:\$PATH\""
  case ${SHELL:-} in
  *zsh) profile=${ZDOTDIR:-$HOME}/.zshrc ;;
  *bash) if [ "$(uname)" = Darwin ]; then profile=$HOME/.bash_profile; else profile=$HOME/.bashrc; fi ;;
  *fish) profile=${XDG_CONFIG_HOME:-$HOME/.config}/fish/conf.d/memex.fish ;;
  *) profile=$HOME/.profile ;;
  esac
  if [ -z "${MEMEX_KEEP_PATH:-}" ] && mkdir -p "$(dirname "$profile")" &&
    { grep -qsF "$line" "$profile" || printf '\n%s # memex\n' "$line" >>"$profile"; }; then
    echo "$profile now adds $bin to PATH. Open a new terminal to use \`memex\`."
  else
    echo "To use \`memex\`, add this to your shell profile: $line"
  fi
}

main() {
  case $(uname) in MINGW* | MSYS* | CYGWIN*) fail "memex does not run on Windows itself. Install it in WSL." ;; esac
  venv=${MEMEX_VENV:-$HOME/.local/lib/memex}
  bin=${MEMEX_BIN:-$HOME/.local/bin}
  case ${1:--} in
  -h | --help)
    echo "Usage: install.sh [FOLDER, WHEEL or GIT_URL] [options of \`memex setup install\`]"
    exit 0
    ;;
  -*)
    source=$(dirname "$0")
    grep -qs '^name = "memex"' "$source/pyproject.toml" ||
      fail "this is not a clone of memex. Give its git URL: sh -s -- GIT_URL"
    ;;
  *)
    source=$1
    shift
    ;;
  esac

  python=$(find_python)
  wanted=$(requirement "$source")
  echo "Installing memex from $source into $venv"
  install_package "$wanted" || fail "the package could not be installed. See the messages above."
  memex=$venv/bin/memex
  # What goes wrong in one host is told, and the trial still shows whether memex itself works.
  status=0
  case " $* " in
  *" --dry-run "*) ;;
  *)
    put_on_path
    "$memex" setup refresh >/dev/null || status=1
    ;;
  esac
  case "$("$memex" detect --json) $*" in
  "[] "*--platform*) wire=yes ;;
  "[] "*) wire= ;;
  *) wire=yes ;;
  esac
  echo
  if [ -z "$wire" ]; then
    echo "No agent host was found on this machine. Once you have one, run: memex setup install"
  elif "$memex" setup install "$@"; then
    echo
    case " $* " in
    *" --dry-run "*) ;;
    *" --project "*) "$memex" setup validate --new --project || status=1 ;;
    *) "$memex" setup validate --new || status=1 ;;
    esac
  else
    status=1
  fi
  echo
  "$memex" setup trial
  [ $status = 0 ] || fail "memex runs, but a host is not wired as it should be. See the messages above."
}

# Read whole before it runs, and with no stdin to swallow: this script may itself be arriving there.
main "$@" </dev/null
