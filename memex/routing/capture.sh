# shellcheck shell=bash
# memex: sourced before one command, in a shell that ends with it. memex may shorten long output.
# Arguments: the memex program, the most bytes to show whole, and the name of memex's record of this agent.
# If it cannot be set up, as in a read-only sandbox, the command runs as if this were not here.

# Output is held back until the command ends, so an agent whose command hangs or is killed would see none of it.
# This names the log shortly before Codex first returns to the agent, which by default is after 10 seconds.
_memex_name_log() {
  sleep 8 >/dev/null
  while [ -e "$1" ] && [ ! -s "$1" ]; do sleep 1 >/dev/null; done
  [ -s "$1" ] && echo "[memex: output follows when the command ends. If it hangs or is killed, see $1]"
}

_memex_show() {
  local log=$_memex_dir/log code namer
  trap '' INT TERM
  _memex_name_log "$log" 3<&- &
  namer=$!
  # A file in the pipe's place would be emptied by any `>/dev/stderr`.
  cat <&3 >"$log" &
  echo $! >"$_memex_dir/reader"
  wait $!
  # On a full disk nothing can be kept, so it is all shown.
  if [ $? = 1 ]; then cat "$log" - <&3 && : >"$log"; fi
  : >"$_memex_dir/reader"
  kill -9 "$namer"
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
