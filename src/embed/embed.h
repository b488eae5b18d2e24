/* Makes a recording that needs no other file: see symbol/embedded_format.h. */
#pragma once

#include "base/notice.h"
#include "symbol/embedded_format.h"

struct embed_result {
	struct notices notices; /* What a report would say of the file and its names. */
	uint64_t added_bytes;
	size_t functions, binaries;
};

static inline void embed_result_free(struct embed_result *result)
{
	notices_free(&result->notices);
}

/* Writes the whole recording and its names to `fd`. `name` is for messages. */
MUST_CHECK struct pmukit_error *embed_copy(const char *path, const struct symbol_options *options,
                                           int fd, const char *name, struct embed_result *result);
/* Adds them to the file itself, which stays as it was on failure. */
MUST_CHECK struct pmukit_error *
embed_in_place(const char *path, const struct symbol_options *options, struct embed_result *result);
