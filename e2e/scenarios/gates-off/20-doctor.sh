# shellcheck shell=bash
# doctor names the gate that a setting needs, and has no complaint without such a setting.
use_machine igpu-a770

expect_finding problem gates DRAConsumableCapacity pod_doctor --consumable-shares=3
expect_finding problem gates DRADeviceTaints pod_doctor --evict-unhealthy
expect_sound pod_doctor
