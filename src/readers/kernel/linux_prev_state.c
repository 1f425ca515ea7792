// sched_switch's prev_state, whose upper bits have changed with the kernel's version.
#include "readers/kernel/linux_state.h"

enum {
    BITS_UNINTERRUPTIBLE = 0x2,
    BITS_NO_LOAD = 0x400,  // before 4.14
    BITS_IDLE = 0x80,      // from 4.14
    BITS_PREEMPTED = 0x100 // from 4.14
};

static tkl_state_id invalid(struct tkl_linux *kernel)
{
    tkl_builder_count(kernel->builder, &tkl_stat_invalid_state, 1);
    return 0;
}

static tkl_state_id look_up(struct tkl_linux *kernel, struct tkl_str name)
{
    tkl_state_id state = tkl_scheduler_state(kernel->scheduler, name, tkl_str_is(name, "R"));
    return state ? state : invalid(kernel);
}

static TKL_COLD tkl_state_id decode(struct tkl_linux *kernel, uint64_t bits)
{
    // With no version, these two tell of a new kernel: an old one does not report them alone.
    bool is_new =
        kernel->version ? kernel->version >= 414 : bits == BITS_IDLE || bits == BITS_PREEMPTED;
    if (is_new && bits >= 2 * BITS_PREEMPTED)
        return invalid(kernel);
    if (!is_new && bits == (BITS_UNINTERRUPTIBLE | BITS_NO_LOAD))
        return look_up(kernel, TKL_STR("I"));
    bool has_no_load = !kernel->version || kernel->version >= 402;
    const char *letters = is_new                   ? "SDTtXZPI"
                          : has_no_load            ? "SDTtXZxKWPN"
                          : kernel->version >= 309 ? "SDTtXZxKWP"
                                                   : "SDTtXZxKW";
    char name[TKL_STATE_BITS];
    size_t size = 0;
    for (size_t i = 0; letters[i]; i++) {
        if (bits >> i & 1)
            name[size++] = letters[i];
    }
    // Whichever bit follows the letters means that the thread was preempted.
    return look_up(kernel, size ? (struct tkl_str){name, size} : tkl_str_of(bits ? "R+" : "R"));
}

tkl_state_id tkl_linux_state(struct tkl_linux *kernel, uint64_t prev_state)
{
    if (TKL_UNLIKELY(prev_state >= TKL_COUNT_OF(kernel->state_of_bits)))
        return decode(kernel, prev_state);
    tkl_state_id *state = &kernel->state_of_bits[prev_state];
    if (TKL_UNLIKELY(!*state))
        *state = decode(kernel, prev_state);
    return *state;
}

tkl_state_id tkl_linux_state_named(struct tkl_linux *kernel, struct tkl_str letters)
{
    char name[sizeof(uint64_t)] = {0};
    size_t size = 0;
    for (size_t i = 0; i < letters.size && size < sizeof name; i++) {
        if (letters.data[i] != '|')
            name[size++] = letters.data[i];
    }
    uint64_t key = tkl_load(name, sizeof name);
    tkl_state_id state = (tkl_state_id)tkl_map_get(&kernel->state_of_letters, key, 0);
    if (state)
        return state;
    state = size ? look_up(kernel, (struct tkl_str){name, size}) : invalid(kernel);
    tkl_builder_allocated(kernel->builder, tkl_map_set(&kernel->state_of_letters, key, 0, state));
    return state;
}
