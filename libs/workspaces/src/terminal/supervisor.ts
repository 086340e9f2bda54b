/** The descriptor on which a job reports: high, because scripts use the low ones for themselves. */
export const REPORT_FD = 97;

/**
 * The bash script that runs one job, the same on every backend.
 *
 * - stdin carries NUL-ended messages: a marker, the job's script, then `w<text>` to feed the job and `e` to end its
 *   input. When it closes, by choice or because the worker died, the job is killed.
 * - stdout is a NUL, which sets off whatever a remote login printed first, then the job's output, errors included.
 * - stderr carries NUL-ended reports: the job's own, then `exit <status> <alone|survivors>`.
 *
 * The job's processes are those of its process group and, where there is a /proc, those that left the group (daemons,
 * `timeout`) but still have the marker in their environment. The supervisor stays for as long as any of them does.
 */
export const SUPERVISOR = String.raw`
exec ${REPORT_FD}>&2 2>/dev/null 5<&0
IFS= read -r -d '' marker && IFS= read -r -d '' script || exit
printf '\0'
printf '\0' >&${REPORT_FD}

detached_pids() { grep -lsF "$marker=" /proc/[0-9]*/environ | cut -d/ -f3; }
# An empty group is forgotten at once, because its number may be given to another.
alive() { kill -0 -- $group || { group=; [ -n "$(detached_pids)" ]; }; }
signal() { kill "-$1" -- $group $(detached_pids); }
await_end() { for ((tries = $1; tries > 0; tries--)); do eval "$2" || return 0; sleep 0.01; done; return 1; }
finish() {
  trap '' TERM HUP PIPE
  [ -n "$job" ] || group=-$!
  if [ -z "$alone" ]; then
    signal TERM
    await_end 20 alive || await_end 5 'signal KILL; alive'
    await_end 20 'kill -0 $relay'
  fi
  kill -KILL -- -$$
}
# Each write waits for the one before in a process of its own: a job that reads nothing must not hide the end of stdin.
feed() {
  while IFS= read -r -d '' message; do
    if [ "$message" = e ]; then exec >/dev/null; continue; fi
    (while kill -0 "$writer"; do sleep 0.02; done; printf %s "${'$'}{message:1}") &
    writer=$!
  done
  # Again and again, because bash can lose a signal that arrives while it starts a process.
  while kill -TERM $$; do sleep 0.2; done
}

trap finish EXIT
trap 'trap "" TERM; exit' TERM HUP PIPE
exec 4< <(exec <&5 ${REPORT_FD}>&-; feed)
# Through a real pipe, since /dev/stdout cannot be opened when it is a socket.
exec 6> >(exec cat 4<&- ${REPORT_FD}>&-)
relay=$!
# Outside the job's group, where it could outlast a short job and pass for one of its processes.
exec 7< <(exec 4<&- 6>&-; printf %s "$script")
set -m
env "$marker=1" bash --norc -c 'eval "exec 7<&-; $(cat <&7)"' bash <&4 >&6 2>&1 4<&- 5<&- 6>&- &
group=-$! job=$!
set +m
exec 4<&- 6>&- 7<&-
wait "$job"
status=$?

if await_end 3 alive; then
  await_end 500 'kill -0 $relay'
  alone=1
  printf '\0exit %s alone\0' "$status" >&${REPORT_FD}
else
  printf '\0exit %s survivors\0' "$status" >&${REPORT_FD}
  while alive; do sleep 2 & wait $!; done
fi
`;
