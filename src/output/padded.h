/* Padded numbers and names without printf(), which would take most of `script`'s time. */
#pragma once

#include "base/text.h"

#define WIDEST_PADDED_NUMBER 32

/* Each is aligned to the right in at least `width` bytes, up to WIDEST_PADDED_NUMBER. */
void text_add_decimal(struct text *out, uint64_t value, size_t width, char padding);
void text_add_signed(struct text *out, int64_t value, size_t width);
void text_add_hex(struct text *out, uint64_t value, size_t width, char padding);

void text_add_spaces(struct text *out, size_t used, size_t width);
/* With control characters as \xNN. */
void text_add_name(struct text *out, const char *name, size_t width);
/* Escapes in that way what was added from `start` on. */
void text_make_visible(struct text *out, size_t start);
