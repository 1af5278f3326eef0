# shellcheck shell=bash
# Claims for memory fit up to the A770's 16 GiB and no further. The example's 10 GiB fit beside 6.
use_machine three-gpus
use_rules by-memory

# One at a time: the scheduler of 1.34 can refuse a share that fits while it is still binding another.
start_pods memory-6gi first
start_pods memory-6gi second
start_pods memory-4gi third
create_pods memory-1mi extra
for name in first second third; do expect_gpu "$name" "$CARD"; done
expect_no_gpu_for extra

delete_pods extra second third
run_example llm-server
expect "what pod llm-server saw" "pci-$CARD-card"$'\n'"pci-$CARD-render" pod_log llm-server
