# shellcheck shell=bash
# Waiting for a condition.

# Seconds after which a wait fails. Only a failing run ever waits that long.
PATIENCE=${PATIENCE:-60}

# wait_for WHAT CMD...: returns once CMD succeeds. CMD only observes; it must change nothing.
wait_for() {
  local what=$1 deadline=$((SECONDS + PATIENCE)) output
  shift
  until output=$("$@" 2>&1); do
    if ((SECONDS >= deadline)); then
      echo "waited $PATIENCE s in vain for $what${output:+: $output}" >&2
      return 1
    fi
    sleep 0.2
  done
}
