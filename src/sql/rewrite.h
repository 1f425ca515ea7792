// Restates a statement so that the scans can do more of its work. The result is the same, but for
// the names of its columns.
#pragma once

#include <sqlite3.h>

// Each prepares the restated statement, or returns NULL if there is nothing to gain.

// Turns `ts + dur` in a comparison into the hidden column `_end`. SQLite tells a virtual table only
// of conditions on bare columns, and without these a join by time would be quadratic.
sqlite3_stmt *tkl_rewrite_ends(sqlite3 *db, const char *statement);

// Turns aggregates over `slice` into ones over its hidden columns: see totals.h.
sqlite3_stmt *tkl_rewrite_totals(sqlite3 *db, const char *statement);
