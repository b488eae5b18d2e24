/*
 * Where a result goes, and in which format.
 *
 *	AUTO_OUTPUT struct output output = { 0 };
 *
 *	TRY(format_choose(&options, TABLE_FORMATS, &output.format));
 *	TRY(output_open(&output, options.path, OUTPUT_WHOLE));
 *	TRY(table_write(&table, &output));
 *	return output_close(&output);
 */
#pragma once

#include "output/format.h"
#include "output/terminal.h"
#include <stdio.h>

enum output_mode {
	/* The earlier file stays as it is unless output_close() succeeds. */
	OUTPUT_WHOLE,
	/* For readers that follow the file. It stays until there are results, and room for them. */
	OUTPUT_LIVE,
	OUTPUT_APPEND,
};

/* Zero it. To print to a stream that is open already, set `stream` and call nothing here. */
struct output {
	enum output_format format;
	FILE *stream;
	const char *separator;    /* Between fields. NULL means padding, or a comma in CSV. */
	struct terminal terminal; /* Zero unless the caller sets it. */

	const char *path; /* Not copied. NULL unless a file was opened. */
	bool owns_stream, is_draft;
};

/*
 * A NULL path or "-" is standard output. Devices and pipes are written directly, and a FIFO waits
 * here for its reader. A file keeps its links, owner and permissions. Opening early finds a path
 * that cannot be written, and in OUTPUT_WHOLE leaves nothing behind even if the program is killed.
 */
MUST_CHECK struct pmukit_error *output_open(struct output *output, const char *path,
                                            enum output_mode mode);
/* A buffered stream of its own on `fd`, so that a workload's output cannot split a row. */
MUST_CHECK struct pmukit_error *output_share(struct output *output, int fd);
/* Fails if anything that was printed is lost. A stream that was not opened here stays open. */
MUST_CHECK struct pmukit_error *output_close(struct output *output);
/* Drops a draft that was not closed. */
void output_free(struct output *output);
#define AUTO_OUTPUT AUTO(output_free)

struct output_status {
	bool is_stream; /* A FIFO or a device. */
	bool has_contents;
	int standard_fd; /* 1 or 2 if it is the file or pipe behind that descriptor; else 0. */
};

/* Refuses a disk, and a link by which one user could have us write what is not that user's. */
MUST_CHECK struct pmukit_error *output_path_inspect(const char *path, struct output_status *status);
