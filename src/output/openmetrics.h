/* The text that Prometheus scrapes. Its two formats differ only around the samples. */
#pragma once

#include "base/text.h"

enum exposition_format {
	EXPOSITION_PROMETHEUS, /* Text format 0.0.4. */
	EXPOSITION_OPENMETRICS,
};

struct sample_family {
	const char *name; /* Without a counter's "_total". */
	bool is_counter;
	const char *unit; /* The last word of the name, or NULL. */
	const char *help; /* With no backslash, quote or line end. */
};

/* Appends to a list of labels, unless `value` is NULL or empty. Bytes that are no text show as
 * \xNN. */
void openmetrics_add_label(struct text *labels, const char *name, const char *value);
/* Appends a line to the family's samples. */
void openmetrics_add_sample(struct text *samples, const struct sample_family *family,
                            const struct text *labels, double value);
/* `samples` has an item for each family. */
void openmetrics_render(struct text *page, enum exposition_format format,
                        const struct sample_family *families, const struct text *samples,
                        size_t count);

/* From an Accept header, which may be NULL. */
enum exposition_format openmetrics_negotiate(const char *accept);
const char *openmetrics_content_type(enum exposition_format format);
