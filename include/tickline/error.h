// How every tickline function reports failure: it returns false or NULL and fills in this struct.
#ifndef TICKLINE_ERROR_H
#define TICKLINE_ERROR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum tkl_error_kind {
    TKL_ERROR_NONE,
    TKL_ERROR_IO,
    TKL_ERROR_TRUNCATED,
    TKL_ERROR_MALFORMED,
    TKL_ERROR_UNSUPPORTED,
    TKL_ERROR_NO_MEMORY,
    TKL_ERROR_USAGE,
};

struct tkl_error {
    enum tkl_error_kind kind;
    int64_t offset; // byte in `file`, after decompression; -1 when there is none
    char file[256]; // empty when there is none
    char message[256];
};

// Writes "FILE: byte OFFSET: MESSAGE", without the parts that are absent, and returns `text`.
char *tkl_error_format(const struct tkl_error *err, char *text, size_t size);

#ifdef __cplusplus
}
#endif

#endif
