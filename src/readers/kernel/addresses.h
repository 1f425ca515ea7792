// What the kernel's addresses stand for: its functions, and the constant strings of its events.
#pragma once

#include "base/array.h"
#include "base/buffer.h"

// Fill in the two texts, which are parsed when first needed, and leave the rest zero. Want of
// memory fails a text.
struct tkl_kernel_addresses {
    struct tkl_buffer kallsyms;       // as /proc/kallsyms
    struct tkl_buffer printk_formats; // as tracefs has it
    struct tkl_address_list {
        TKL_ARRAY(struct tkl_named_address) names;
        bool is_parsed;
    } functions, strings;
};

void tkl_kernel_addresses_deinit(struct tkl_kernel_addresses *addresses);

// Each is empty if there is none.
struct tkl_str tkl_kernel_function(struct tkl_kernel_addresses *addresses, uint64_t address);
struct tkl_str tkl_kernel_string(struct tkl_kernel_addresses *addresses, uint64_t address);
