// Expands the payload of a compressed packet.
#pragma once

#include "base/buffer.h"
#include "readers/perfetto/packets.h"

// Appends at most `limit_bytes`. Returns NULL, or else why `out` holds only the start. Want of
// memory fails `out`.
const char *tkl_packet_expand(const struct tkl_packet *packet, size_t limit_bytes,
                              struct tkl_buffer *out);
