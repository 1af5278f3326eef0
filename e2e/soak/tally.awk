# Counts the journal's lives, failed pods and faults. The other awk files build on its variables.

function violation(text) { violations[++violation_count] = text }

function print_counts(title, counts,    key, sorter) {
  print title
  fflush()
  sorter = "sort -k 2"
  for (key in counts) printf "  %5d  %s\n", counts[key], key | sorter
  close(sorter)
}

# The line from its field `first` on.
function rest(first,    i, text) {
  for (i = first; i <= NF; i++) text = text (i > first ? " " : "") $i
  return text
}

$1 == "time" { now = $2 }
$1 == "violation" { violation(rest(2)) }
$1 == "fault" { faults[$2]++; last_fault = $2 }
$1 == "pod" { kind[$2] = $3; source[$2] = $4; created_at[$2] = now }

$1 == "forced" && !($2 in forced_line) {
  forced_line[$2] = NR
  forced_at[$2] = now
  faults["force-delete"]++
}

$1 == "start" && !($2 in first_line) {
  first_line[$2] = NR
  lives++
  lives_by_kind[kind[$2]]++
  lives_by_source[source[$2]]++
  if (now - created_at[$2] > slowest) slowest = now - created_at[$2]
}

$1 == "start" || $1 == "beat" { last_line[$2] = NR; last_at[$2] = now }

$1 == "failed" {
  failures[kind[$2] ": " substr(rest(3), 1, 220)]++
  failures_by_fault[last_fault]++
  failed++
}

END {
  printf "%d pod lives in %d s. The slowest start took %d s, of %d allowed.\n", lives, now, slowest, patience
  print_counts("Lives by kind", lives_by_kind)
  print_counts("Lives by way of asking", lives_by_source)
  print_counts("Faults", faults)
  print_counts("Pods that Kubernetes failed for good: " failed + 0, failures)
  print_counts("The same, by the last fault before", failures_by_fault)

  if (lives < wanted) violation("only " lives + 0 " of " wanted " pods ran")
  if (failed > lives / 4) violation("more than one pod failed for every four that ran")
  split(kinds, lanes, " ")
  for (i in lanes) if (!lives_by_kind[lanes[i]]++) violation("no pod of the kind " lanes[i] " ran")
  for (pod in forced_at) {
    if (last_at[pod] - forced_at[pod] > patience) violation("pod " pod " ran on long after it was force-deleted")
  }
}
