#include "readers/kernel/addresses.h"

#include "readers/kernel/tracepoints.h"

#define MAX_FUNCTION_BYTES (1 << 20) // the list has no sizes, and ends or has holes somewhere

struct tkl_named_address {
    uint64_t address;
    struct tkl_str name;
};

// "ADDRESS TYPE NAME\t[MODULE]". Other types than code have no name here: they only end a function.
static struct tkl_str function_name(char *line, size_t size)
{
    struct tkl_str rest = {line, size};
    rest = tkl_str_skip(rest, tkl_str_until(rest, ' ').size + 1);
    bool is_code = rest.size && rest.data[0] && strchr("tTwW", rest.data[0]);
    return is_code ? tkl_str_until(tkl_str_skip(rest, 2), '\t') : TKL_STR("");
}

// `0xADDRESS : "TEXT"`, whose escapes are undone in place.
static struct tkl_str quoted_text(char *line, size_t size)
{
    size_t used = 0;
    for (size_t i = tkl_str_until((struct tkl_str){line, size}, '"').size + 1; i + 1 < size; i++) {
        char c = line[i];
        if (c == '\\' && i + 2 < size && line[i + 1] && strchr("nt\"", line[i + 1])) {
            c = line[++i];
            c = (char)(c == 'n' ? '\n' : c == 't' ? '\t' : c);
        }
        line[used++] = c;
    }
    return (struct tkl_str){line, used};
}

static int compare_addresses(const void *first, const void *second)
{
    const struct tkl_named_address *a = first, *b = second;
    return a->address != b->address ? TKL_ORDER(a->address, b->address)
                                    : tkl_str_compare(a->name, b->name);
}

static TKL_COLD void parse(struct tkl_address_list *list, struct tkl_buffer *text,
                           struct tkl_str (*name_of)(char *line, size_t size))
{
    static const struct tkl_tracepoint_field hex = {.syntax = TKL_SYNTAX_HEX};
    list->is_parsed = true;
    for (size_t at = 0; text->data && at < text->size;) {
        struct tkl_str line = tkl_str_until(tkl_str_skip(tkl_buffer_str(text), at), '\n');
        struct tkl_named_address entry = {(uint64_t)tkl_tracepoint_parse(&hex, line).number};
        entry.name = name_of((char *)text->data + at, line.size);
        // Without privileges, every address reads as 0.
        text->failed |= entry.address && !tkl_array_push(&list->names, entry);
        at += line.size + 1;
    }
    tkl_array_sort(&list->names, compare_addresses);
}

// The name of the last entry that is at most `reach` below the address.
static struct tkl_str find(const struct tkl_address_list *list, uint64_t address, uint64_t reach)
{
    TKL_BISECT(after, list->names.count, list->names.items[at].address > address)
    const struct tkl_named_address *entry = after ? &list->names.items[after - 1] : NULL;
    return entry && address - entry->address <= reach ? entry->name : TKL_STR("");
}

struct tkl_str tkl_kernel_function(struct tkl_kernel_addresses *addresses, uint64_t address)
{
    if (!addresses->functions.is_parsed)
        parse(&addresses->functions, &addresses->kallsyms, function_name);
    return find(&addresses->functions, address, MAX_FUNCTION_BYTES);
}

struct tkl_str tkl_kernel_string(struct tkl_kernel_addresses *addresses, uint64_t address)
{
    if (!addresses->strings.is_parsed)
        parse(&addresses->strings, &addresses->printk_formats, quoted_text);
    return find(&addresses->strings, address, 0);
}

void tkl_kernel_addresses_deinit(struct tkl_kernel_addresses *addresses)
{
    tkl_buffer_deinit(&addresses->kallsyms);
    tkl_buffer_deinit(&addresses->printk_formats);
    free(addresses->functions.names.items);
    free(addresses->strings.names.items);
}
