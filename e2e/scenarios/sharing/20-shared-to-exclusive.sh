# shellcheck shell=bash
# The iGPU becomes exclusive only when its shares have ended. Until then, also after a reboot, it takes no new claim
# and its pods keep it. An admin claim delays nothing.
use_machine three-gpus
use_rules pools
create_pods admin-all monitor
start_pods integrated first second
wait_for_pods monitor
started=$(start_time_of first)
claims=("default/$(claim_of first .metadata.name)" "default/$(claim_of second .metadata.name)")
others="$CARD=exclusive 0000:07:00.0=exclusive"

expect_igpu_withheld() {
  wait_for "the log to name the claims" plugin_logged "waits for" "${claims[@]}"
  expect_soon "the published GPUs" "$others" published_sharing
  expect_no_gpu_for heir
}

use_rules no-rules
create_pods integrated heir
expect_igpu_withheld
expect_untouched first "$started"

reboot_and_renumber
for name in first second; do
  expect_soon "the return of pod $name" true pod "$name" '.status.containerStatuses[0] | .restartCount > 0 and .ready'
  expect_gpu "$name" "$IGPU"
done
expect "the links after the reboot" "$(links_for "$IGPU")" links_in first -c
wait_for_plugin
expect_igpu_withheld

delete_pods first
expect "the published GPUs while one share is out" "$others" published_sharing
expect_no_gpu_for heir

delete_pods second
wait_for_pods heir
expect "the published GPUs" "$IGPU=exclusive $others" published_sharing
expect_gpu heir "$IGPU"
create_pods integrated late
expect_no_gpu_for late
