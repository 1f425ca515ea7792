// Finds where the pages of each CPU are.
#pragma once

#include "readers/tracedat/part.h"

// Version 6: the table that follows the word "flyrecord".
void tkl_tracedat_read_cpu_table(struct tkl_tracedat_part *part, tkl_name_id instance);

// The option BUFFER.
void tkl_tracedat_read_instance_v6(struct tkl_tracedat *dat, struct tkl_cursor *option);
void tkl_tracedat_read_instance_v7(struct tkl_tracedat *dat, struct tkl_cursor *option);

// Version 7 lists its buffers at the end of the file, so one that was cut has only the pages
// themselves to go by. CPUs are then numbered in the order in which they are found.
void tkl_tracedat_recover_buffers(struct tkl_tracedat *dat,
                                  const struct tkl_tracedat_section *section);
