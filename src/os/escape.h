// Keeps text from a trace as text, wherever it is sent.
#pragma once

#include "base/buffer.h"

// What is not printable, and bytes that are not UTF-8, become \n, \x1b and the like. Text wider
// than `max_columns` is cut, with an ellipsis. Returns the columns taken.
size_t tkl_escape_terminal(struct tkl_buffer *out, struct tkl_str text, size_t max_columns);

// Tab, newline, carriage return and backslash become \t, \n, \r and \\.
void tkl_escape_tsv(struct tkl_buffer *out, struct tkl_str text);

// Quoted as in RFC 4180. What a spreadsheet would take for a formula gets an apostrophe first.
void tkl_escape_csv(struct tkl_buffer *out, struct tkl_str text);

// A JSON string. Bytes that are not UTF-8 become U+FFFD.
void tkl_escape_json(struct tkl_buffer *out, struct tkl_str text);

// A JSON number, as tkl_decimal_put_real writes it; or a string, for a value that JSON has none
// for.
void tkl_escape_json_real(struct tkl_buffer *out, double value, bool is_single);

// For XML, of text that tkl_escape_terminal has made printable.
void tkl_escape_xml(struct tkl_buffer *out, struct tkl_str printable);

// As a word that a shell passes on unchanged, and that no command takes for an option.
void tkl_escape_path(struct tkl_buffer *out, const char *path);
