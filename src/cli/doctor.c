// tickline doctor
#include "record/doctor.h"

#include "cli/report.h"

static void add_row(void *context, struct tkl_ability ability)
{
    struct tkl_table *table = context;
    bool people = table->format == TKL_FORMAT_TABLE;
    tkl_table_row(table, (struct tkl_value[]){
                             people ? tkl_string_value(ability.remedy ? "no" : "yes")
                                    : TKL_INT(!ability.remedy),
                             tkl_string_value(people ? ability.what : ability.key),
                             tkl_string_value(ability.command), tkl_string_value(ability.remedy)});
}

static int run(const struct tkl_arguments *args)
{
    static const char *const for_people[] = {"can", "record", "with", "to allow it"};
    static const char *const for_programs[] = {"allowed", "name", "command", "remedy"};
    struct tkl_error err;
    enum tkl_format format;
    if (!tkl_option_format(args, &format, &err))
        return tkl_command_fail(args, &err);
    struct tkl_table table;
    tkl_table_begin(&table, format, format == TKL_FORMAT_TABLE ? for_people : for_programs,
                    TKL_COUNT_OF(for_people));
    table.hides_empty_columns = true;
    tkl_doctor_examine(add_row, &table);
    tkl_table_end(&table);
    return TKL_EXIT_DONE;
}

const struct tkl_command tkl_doctor_command = {
    .name = "doctor",
    .operands = "",
    .purpose = "what this machine lets you record, and what would allow more",
    .details = "Lists what this user can record here, and for the rest what would allow it. It\n"
               "records nothing and changes no setting.\n",
    .examples = "  tickline doctor\n"
                "  tickline doctor --format json\n",
    .options = {tkl_format_options},
    .run = run,
};
