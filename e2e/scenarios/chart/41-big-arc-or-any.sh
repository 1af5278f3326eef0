# shellcheck shell=bash
# A prioritized list gets the Arc card with 16 GiB while that is free, and then any GPU.
use_machine igpu-a770

start_pods big-arc-or-any first
start_pods big-arc-or-any second

expect "the first pod's request" gpu/big claim_of first '.status.allocation.devices.results[].request'
expect_gpu first "$CARD"
expect "the second pod's request" gpu/any claim_of second '.status.allocation.devices.results[].request'
expect_gpu second "$IGPU"
