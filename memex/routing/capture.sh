# shellcheck shell=bash
# memex: sourced before one command, in a shell that ends with it. memex may shorten long output.
# Arguments: the memex program, the most bytes to show whole, and the name of memex's record of this agent.
# If it cannot be set up, as in a read-only sandbox, the command runs as if this were not here.

_memex_show() {
  local log=$_memex_dir/log code
  trap '' INT TERM
  # A file in the pipe's place would be emptied by any `>/dev/stderr`.
  cat <&3 >"$log" &
  echo $! >"$_memex_dir/reader"
  wait $!
  # On a full disk nothing can be kept, so it is all shown.
  if [ $? = 1 ]; then cat "$log" - <&3 && : >"$log"; fi
  : >"$_memex_dir/reader"
  read -r code <"$_memex_dir/status"
  if (($(wc -c <"$log") <= $2)) || ! "$1" captured "$log" --reader="$3" ${code:+--exit-code="$code"} \
    --command="${BASH_EXECUTION_STRING-$ZSH_EXECUTION_STRING}"; then
    cat "$log"
  fi
  command rm -rf "$_memex_dir"
}

_memex_finish() {
  set +eux
  PATH=$_memex_path
  echo "$1" >"$_memex_dir/status"
  exec >/dev/null 2>&1
  # A daemon that the command started may hold the pipe open for ever.
  { sleep 2 && kill -9 "$(cat "$_memex_dir/reader")"; } &
  wait "$_memex_job"
  kill -9 $!
  exit "$1"
}

if [ $# = 3 ] && _memex_dir=$(mktemp -d /tmp/memex-XXXXXXXX 2>/dev/null) && mkfifo "$_memex_dir/pipe"; then
  _memex_show "$@" 2>/dev/null 3<"$_memex_dir/pipe" &
  _memex_job=$! _memex_path=$PATH _memex_status=
  exec >>"$_memex_dir/pipe" 2>&1
  trap '{ _memex_status=$?; set +x; } 2>/dev/null; _memex_finish "$_memex_status"' EXIT
  trap 'exit 130' INT
  trap 'exit 143' TERM
fi
