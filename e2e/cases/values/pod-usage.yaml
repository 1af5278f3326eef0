devicePlugin: {enabled: true, sharedDevNum: 3, allocationPolicy: packed}
gpus: [{match: {driver: xe}, api: dra}]
metrics: {engines: true, podUsage: true}
# PLANTED_PROC of lib/metrics.sh
kubeletPlugin: {extraArgs: [--proc-root=/run/xpumd/proc]}
