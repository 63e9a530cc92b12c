# shellcheck shell=bash
# memex: sourced before one command, in a shell that ends with it. Long output is shown as a digest.
# Arguments: the memex program, the most bytes to show whole, and a label for the command.
# If it cannot be set up, as in a read-only sandbox, the command runs as if this were not here.

_memex_finish() {
  set +eux
  PATH=$_memex_path
  exec >&9 2>/dev/null 9>&-
  # A daemon that the command started may hold the pipe open for ever.
  { sleep 2 && kill "$_memex_reader"; } >/dev/null &
  wait "$_memex_reader"
  kill -9 $!
  if (($(wc -c <"$_memex_dir/log") <= _memex_whole)) ||
    ! "$_memex_program" captured "$_memex_dir/log" --command="$_memex_label" --exit-code="$1"; then
    cat "$_memex_dir/log"
  fi
  command rm -rf "$_memex_dir"
  exit "$1"
}

if [ $# = 3 ] && _memex_dir=$(mktemp -d /tmp/memex-XXXXXXXX 2>/dev/null) && mkfifo "$_memex_dir/pipe"; then
  _memex_program=$1 _memex_whole=$2 _memex_label=$3 _memex_path=$PATH _memex_status=
  # A file in the pipe's place would be emptied by any `>/dev/stderr`.
  cat <"$_memex_dir/pipe" >"$_memex_dir/log" &
  _memex_reader=$!
  exec 9>&1 >>"$_memex_dir/pipe" 2>&1
  trap '{ _memex_status=$?; set +x; } 2>/dev/null; _memex_finish "$_memex_status"' EXIT
  trap 'exit 130' INT
  trap 'exit 143' TERM
fi
