#include "os/unwind.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/bytes.h"
#include "os/library.h"

#define FUNCTIONS(X)        \
    X(dwarf_cfi_addrframe)  \
    X(dwarf_cfi_end)        \
    X(dwarf_frame_cfa)      \
    X(dwarf_frame_info)     \
    X(dwarf_frame_register) \
    X(dwarf_getcfi_elf)
TKL_LIBRARY(libdw, "libdw.so.1", FUNCTIONS);

#ifdef __aarch64__
#define ADDRESS_MASK (UINT64_MAX >> 16) // the rest of a return address may be its signature
#else
#define ADDRESS_MASK UINT64_MAX
#endif

bool tkl_unwind_prepare(struct tkl_error *err)
{
    return libdw_load(err);
}

Dwarf_CFI *tkl_unwind_table_open(struct tkl_elf *elf)
{
    Dwarf_CFI *table = libdw.dwarf_getcfi_elf(elf->handle);
    // A static program has no index to its table. libdw makes one as it searches, so search it all.
    Dwarf_Frame *frame = NULL;
    if (table && libdw.dwarf_cfi_addrframe(table, INT64_MAX, &frame) == 0)
        free(frame);
    return table;
}

void tkl_unwind_table_close(Dwarf_CFI *table)
{
    if (table)
        libdw.dwarf_cfi_end(table);
}

void tkl_unwind_cache_deinit(struct tkl_unwind_cache *cache)
{
    for (size_t i = 0; i < TKL_COUNT_OF(cache->rules); i++)
        free(cache->rules[i].frame);
}

static Dwarf_Frame *find_rule(struct tkl_unwind_cache *cache, Dwarf_CFI *table, uint64_t address)
{
    uint64_t hash = (address ^ (uintptr_t)table) * 0x9e3779b97f4a7c15;
    struct tkl_unwind_rule *rule = &cache->rules[(hash >> 32) % TKL_COUNT_OF(cache->rules)];
    if (rule->table != table || rule->address != address) {
        free(rule->frame);
        *rule = (struct tkl_unwind_rule){table, address};
        if (libdw.dwarf_cfi_addrframe(table, address, &rule->frame) != 0)
            rule->frame = NULL;
    }
    return rule->frame;
}

// DWARF 5, section 2.5, as far as compilers and linkers use it for frames. Failure is sticky.
struct machine {
    const struct tkl_unwind_frame *frame;
    uint64_t cfa; // the canonical frame address: the stack pointer before the call
    uint64_t values[8];
    size_t depth;
    enum tkl_unwind_step outcome;
};

static uint64_t fail(struct machine *machine, enum tkl_unwind_step why)
{
    if (machine->outcome == TKL_UNWIND_MOVED)
        machine->outcome = why;
    return 0;
}

static uint64_t pop(struct machine *machine)
{
    return machine->depth ? machine->values[--machine->depth] : fail(machine, TKL_UNWIND_NO_RULE);
}

static uint64_t read_register(struct machine *machine, uint64_t number)
{
    return number < TKL_UNWIND_REGISTERS ? machine->frame->registers[number]
                                         : fail(machine, TKL_UNWIND_NO_RULE);
}

static uint64_t read_stack(struct machine *machine, uint64_t address)
{
    struct tkl_str rest =
        tkl_str_skip(machine->frame->stack, address - machine->frame->stack_address);
    return rest.size >= 8 ? tkl_load(rest.data, 8) : fail(machine, TKL_UNWIND_OFF_STACK);
}

static uint64_t combine(struct machine *machine, uint8_t operation)
{
    uint64_t right = pop(machine);
    uint64_t left = pop(machine);
    switch (operation) {
    case DW_OP_plus:
        return left + right;
    case DW_OP_minus:
        return left - right;
    case DW_OP_mul:
        return left * right;
    case DW_OP_and:
        return left & right;
    case DW_OP_shl:
        return right < 64 ? left << right : 0;
    case DW_OP_ge:
        return (int64_t)left >= (int64_t)right;
    default:
        return fail(machine, TKL_UNWIND_NO_RULE);
    }
}

static uint64_t operate(struct machine *machine, const Dwarf_Op *op)
{
    if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
        return op->atom - DW_OP_lit0;
    if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
        return op->number;
    if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
        return read_register(machine, op->atom - DW_OP_breg0) + op->number;
    switch (op->atom) {
    case DW_OP_call_frame_cfa:
        return machine->cfa;
    case DW_OP_plus_uconst:
        return pop(machine) + op->number;
    case DW_OP_bregx:
        return read_register(machine, op->number) + op->number2;
    case DW_OP_regx:
        return read_register(machine, op->number);
    case DW_OP_deref:
        return read_stack(machine, pop(machine));
    case DW_OP_stack_value:
        return pop(machine);
    default:
        return combine(machine, op->atom);
    }
}

static uint64_t evaluate(struct machine *machine, const Dwarf_Op *ops, size_t count)
{
    machine->depth = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t value = operate(machine, &ops[i]);
        if (machine->depth == TKL_COUNT_OF(machine->values))
            return fail(machine, TKL_UNWIND_NO_RULE);
        machine->values[machine->depth++] = value;
    }
    return pop(machine);
}

// What the caller has in a register. One with no rule is taken to be unchanged, as the C++ runtime
// takes it: libdw calls some of those undefined.
static uint64_t restore(struct machine *machine, Dwarf_Frame *rule, int number, bool is_return)
{
    uint64_t unchanged = number == TKL_UNWIND_SP ? machine->cfa : machine->frame->registers[number];
    Dwarf_Op room[3], *ops;
    size_t count;
    if (libdw.dwarf_frame_register(rule, number, room, &ops, &count) != 0)
        return fail(machine, TKL_UNWIND_NO_RULE);
    if (!count)
        return is_return && ops ? fail(machine, TKL_UNWIND_OUTERMOST) : unchanged;
    uint64_t result = evaluate(machine, ops, count);
    if (ops[count - 1].atom == DW_OP_stack_value || ops[count - 1].atom == DW_OP_regx)
        return result;
    // An epilogue's rules still name the places of registers that it has popped.
    return !is_return && result < machine->frame->stack_address ? unchanged
                                                                : read_stack(machine, result);
}

enum tkl_unwind_step tkl_unwind(struct tkl_unwind_cache *cache, Dwarf_CFI *table, uint64_t address,
                                struct tkl_unwind_frame *frame)
{
    Dwarf_Frame *rule = find_rule(cache, table, address);
    bool is_signal = false;
    int return_register = rule ? libdw.dwarf_frame_info(rule, NULL, NULL, &is_signal) : -1;
    Dwarf_Op *ops;
    size_t count;
    if (return_register < 0 || return_register >= TKL_UNWIND_REGISTERS ||
        libdw.dwarf_frame_cfa(rule, &ops, &count) != 0)
        return TKL_UNWIND_NO_RULE;
    struct tkl_unwind_frame callee = *frame;
    struct machine machine = {&callee};
    machine.cfa = evaluate(&machine, ops, count);
    uint64_t pc = restore(&machine, rule, return_register, true) & ADDRESS_MASK;
    for (int number = 0; number < TKL_UNWIND_PC; number++)
        frame->registers[number] = restore(&machine, rule, number, false);
    frame->registers[TKL_UNWIND_PC] = pc;
    frame->is_calling = !is_signal;
    if (!pc) // as fiber libraries end their stacks
        fail(&machine, TKL_UNWIND_OUTERMOST);
    return machine.outcome;
}
