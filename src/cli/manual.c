#include "cli/manual.h"

#include <ctype.h>
#include <stdio.h>

// A formatter would turn some of these into typographic marks, which no shell understands.
static void print_text(struct tkl_str text)
{
    static const char *const escapes[UINT8_MAX + 1] = {
        ['\\'] = "\\e",  ['-'] = "\\-",   ['\''] = "\\(aq", ['"'] = "\\(dq",
        ['`'] = "\\(ga", ['~'] = "\\(ti", ['^'] = "\\(ha",
    };
    if (tkl_str_starts(text, TKL_STR("."))) // or it would be a request
        fputs("\\&", stdout);
    for (size_t i = 0; i < text.size; i++) {
        const char *escape = escapes[(uint8_t)text.data[i]];
        if (escape)
            fputs(escape, stdout);
        else
            putchar(text.data[i]);
    }
}

static void print_line(struct tkl_str text)
{
    print_text(text);
    putchar('\n');
}

// Text as the help has it: a blank line parts paragraphs, and indented lines keep their shape.
static void print_section(const char *title, const char *text)
{
    printf(".SH %s\n", title);
    bool was_indented = false;
    for (struct tkl_str rest = tkl_str_of(text); rest.size;) {
        struct tkl_str line = tkl_str_take(&rest, '\n');
        bool is_indented = tkl_str_starts(line, TKL_STR(" "));
        if (is_indented != was_indented)
            puts(is_indented ? ".nf" : ".fi");
        was_indented = is_indented;
        if (line.size)
            print_line(line);
        else
            puts(".PP");
    }
    if (was_indented)
        puts(".fi");
}

// `command` is empty for the program's own page.
static void print_head(const char *command, const char *purpose, const char *operands)
{
    const char *joint = *command ? "-" : "";
    printf(".TH TICKLINE%s", joint);
    for (const char *letter = command; *letter; letter++)
        putchar(toupper(*letter));
    puts(" 1 \"\" \"tickline " TKL_VERSION "\" \"tickline manual\"\n.nh\n.ad l");
    printf(".SH NAME\ntickline%s%s \\- ", joint, command);
    print_line(tkl_str_of(purpose));
    printf(".SH SYNOPSIS\n.B tickline%s%s\n[OPTIONS]%s", *command ? " " : "\n",
           *command ? command : "COMMAND", *operands ? " " : "");
    print_line(tkl_str_of(operands));
}

static void print_option(const struct tkl_option *option)
{
    puts(".TP");
    if (option->letter)
        printf("\\fB\\-%c\\fR, ", option->letter);
    fputs("\\fB\\-\\-", stdout);
    print_text(tkl_str_of(option->name));
    if (option->value)
        printf("\\fR \\fI%s", option->value);
    puts("\\fR");
    print_line(tkl_str_of(option->help));
}

void tkl_manual_print_program(const struct tkl_program *program)
{
    print_head("", program->purpose, "...");
    print_section("DESCRIPTION", program->details);
    puts(".SH COMMANDS");
    for (size_t i = 0; i < program->command_count; i++) {
        printf(".TP\n.BR tickline\\-%s (1)\n", program->commands[i]->name);
        print_line(tkl_str_of(program->commands[i]->purpose));
    }
    print_section("EXAMPLES", program->examples);
    print_section("SEE ALSO", "The whole manual starts at share/doc/tickline/docs/README.md, under "
                              "the prefix where tickline is installed.");
}

void tkl_manual_print_command(const struct tkl_command *command)
{
    print_head(command->name, command->purpose, command->operands);
    print_section("DESCRIPTION", command->details);
    puts(".SH OPTIONS");
    const struct tkl_option *options[TKL_MAX_OPTIONS];
    for (size_t i = 0, count = tkl_command_options(command, options); i < count; i++) {
        if (options[i]->help)
            print_option(options[i]);
    }
    print_section("EXAMPLES", command->examples);
    puts(".SH SEE ALSO\n.BR tickline (1)");
}
