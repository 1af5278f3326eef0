# shellcheck shell=bash
# A card leaves the slice when it is unplugged, and is offered when it is back. The pod on the other GPU is untouched.
# Both waits are shorter than the periodic look, so only the uevents can end them.
use_machine igpu-b580
start_pods big-arc-or-any bystander
expect_gpu bystander "$IGPU"
started=$(start_time_of bystander)

unplug "$CARD"
PATIENCE=20 expect_soon "the GPUs" "$IGPU=Healthy" published_health
create_pods whole-gpu app
expect_no_gpu_for app

plug "$CARD" 0xe20b xe
PATIENCE=20 expect_soon "the GPUs" "$IGPU=Healthy $CARD=Healthy" published_health
wait_for_pods app
expect_gpu app "$CARD"
expect_untouched bystander "$started"
