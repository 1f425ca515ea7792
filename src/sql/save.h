// Saves the tables of docs/sql.md as an SQLite database.
#pragma once

#include "model/trace.h"
#include "os/file.h"

// The file is empty.
bool tkl_sql_save(struct tkl_trace *trace, struct tkl_file *file, struct tkl_error *err);
