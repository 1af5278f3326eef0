# shellcheck shell=bash
# Assertions.

fail() {
  echo "$*" >&2
  return 1
}

# expect WHAT WANTED CMD...: CMD succeeds and prints WANTED.
expect() {
  local what=$1 wanted=$2 got
  shift 2
  got=$("$@") || fail "$what: '$*' failed" || return
  [[ $got == "$wanted" ]] || fail "$what:"$'\n'"  wanted: $wanted"$'\n'"  got:    $got"
}

# expect_soon WHAT WANTED CMD...: CMD comes to print WANTED.
expect_soon() { wait_for "$1" expect "$@"; }

# Joins the lines of the input, sorted, with spaces.
sorted_words() { LC_ALL=C sort | paste -sd ' '; }
