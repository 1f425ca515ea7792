// What this machine lets this user record. It records nothing, and changes no setting.
#pragma once

#include <stdbool.h>

struct tkl_ability {
    const char *key;     // for programs
    const char *what;    // for people
    const char *command; // that records it
    const char *remedy;  // NULL if it is allowed
};

typedef void tkl_ability_fn(void *context, struct tkl_ability ability);

void tkl_doctor_examine(tkl_ability_fn *report, void *context);

// What each system provides.
void tkl_doctor_examine_system(tkl_ability_fn *report, void *context);
// For those: whether a program along PATH answers to one argument.
bool tkl_doctor_has_tool(const char *program, const char *argument);
