// Tells gRPC that the machine has one core. The linker takes these two in place of gRPC's own.
//
// gRPC sizes itself for a busy server: it starts an idle thread for each core, and keeps two lists of timers for each,
// every one of which wakes once a second. It has no setting for either. Calls still run on all cores.

#include <grpc/support/cpu.h>

unsigned gpr_cpu_num_cores() { return 1; }
unsigned gpr_cpu_current_cpu() { return 0; }
