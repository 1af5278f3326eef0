# shellcheck shell=bash
# The figures, as one JSON object for each.

wants() { [[ " ${PARTS:-$1} " == *" $1 "* ]]; }

# figure WHAT VALUE UNIT
figure() {
  jq -cn --arg what "$1" --argjson value "$2" --arg unit "$3" '{$what, $value, $unit}'
}

# percentile PERCENT: of the numbers on the input, by nearest rank.
percentile() { jq -s --argjson percent "$1" 'sort | .[length * $percent / 100 | ceil - 1]'; }

# times_figure WHAT: the median and the 99th percentile of the milliseconds on the input.
times_figure() {
  local times
  times=$(cat)
  figure "$1" "$(percentile 50 <<<"$times")" ms | jq -c --argjson p99 "$(percentile 99 <<<"$times")" '. + {$p99}'
}
