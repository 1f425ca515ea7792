// The model tests' random trace serves here too.
#include "model/support/sample.c" // NOLINT(bugprone-suspicious-include)
