// The members of a zip archive, as inputs.
#pragma once

#include "readers/input.h"

// Takes over the input's file. NULL on failure.
struct tkl_zip *tkl_zip_open(struct tkl_input *input, struct tkl_error *err);
// Members that are open keep the archive alive.
void tkl_zip_release(struct tkl_zip *zip);

size_t tkl_zip_count(const struct tkl_zip *zip);
// The last part of a member's path, which is empty for a folder.
const char *tkl_zip_file_name(const struct tkl_zip *zip, size_t index);
// Its name is "ARCHIVE:MEMBER".
struct tkl_input *tkl_zip_open_member(struct tkl_zip *zip, size_t index, struct tkl_error *err);
