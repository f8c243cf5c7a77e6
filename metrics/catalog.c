/* The hardware counters that have familiar names. */
#include "metrics/catalog.h"

#include <stddef.h>
#include <string.h>

const at_counter at_counters[] = {
    {"achieved_occupancy", "achieved_occupancy", "occupancy",
     "sm__warps_active.avg.pct_of_peak_sustained_active", 0.01, AT_UNIT_FRACTION},
    {"gld_throughput", "gld_throughput_gbs", "gld GB/s",
     "l1tex__t_bytes_pipe_lsu_mem_global_op_ld.sum.per_second", 1e-9, AT_UNIT_GBS},
    {"gld_efficiency", "gld_efficiency", "gld eff",
     "smsp__sass_average_data_bytes_per_sector_mem_global_op_ld.pct", 0.01, AT_UNIT_FRACTION},
    {"gst_throughput", "gst_throughput_gbs", "gst GB/s",
     "l1tex__t_bytes_pipe_lsu_mem_global_op_st.sum.per_second", 1e-9, AT_UNIT_GBS},
    {"gst_efficiency", "gst_efficiency", "gst eff",
     "smsp__sass_average_data_bytes_per_sector_mem_global_op_st.pct", 0.01, AT_UNIT_FRACTION},
    {"gld_transactions", "gld_transactions", "gld trans",
     "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum", 1, AT_UNIT_PLAIN},
    {"gst_transactions", "gst_transactions", "gst trans",
     "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum", 1, AT_UNIT_PLAIN},
    {"inst_executed", "inst_executed", "instructions", "smsp__inst_executed.sum", 1, AT_UNIT_PLAIN},
    {"branch_efficiency", "branch_efficiency", "branch eff",
     "smsp__sass_average_branch_targets_threads_uniform.pct", 0.01, AT_UNIT_FRACTION},
    {"warp_execution_efficiency", "warp_execution_efficiency", "warp eff",
     "smsp__thread_inst_executed_per_inst_executed.ratio", 1.0 / 32, AT_UNIT_FRACTION},
    {"dram_utilization", "dram_utilization", "DRAM use",
     "dram__throughput.avg.pct_of_peak_sustained_elapsed", 0.01, AT_UNIT_FRACTION},
    {"dram_read_throughput", "dram_read_throughput_gbs", "DRAM read GB/s",
     "dram__bytes_read.sum.per_second", 1e-9, AT_UNIT_GBS},
    {"dram_write_throughput", "dram_write_throughput_gbs", "DRAM write GB/s",
     "dram__bytes_write.sum.per_second", 1e-9, AT_UNIT_GBS},
    {"ipc", "ipc", "IPC", "smsp__inst_executed.avg.per_cycle_active", 1, AT_UNIT_PLAIN},
    {0},
};

bool at_counter_find(const char *name, at_counter *counter)
{
    for (const at_counter *known = at_counters; known->name; known++) {
        if (strcmp(known->name, name) == 0 || strcmp(known->key, name) == 0) {
            *counter = *known;
            return true;
        }
    }
    static const char letters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.";
    *counter = (at_counter){name, name, name, name, 1, AT_UNIT_PLAIN};
    return strstr(name, "__") && name[strspn(name, letters)] == '\0';
}
