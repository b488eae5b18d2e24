/* One compiled file, in memory. Whatever its bytes are, nothing here reads outside it. */
#pragma once

#include "catalog/catalog.h"
#include "catalog/format.h"

struct layer {
	const char *path; /* Set these two, and zero the rest. */
	bool is_import;
	bool body_verified;
	const char *bytes;
	size_t size;
	const char *strings;
	size_t strings_size;
	const char *source; /* The folder that was imported. */
	uint64_t import_time;
	const struct stored_model *models;
	size_t model_count;
	const struct stored_row *rows;
	size_t row_count;
};

struct layer_vector VECTOR_OF(struct layer);

/* One layer's share of a model. */
struct model_part {
	const struct layer *layer;
	size_t index;
	const struct stored_event *events;
	size_t event_count;
	const char *slots;
	size_t slot_count;
	const struct stored_metric *metrics;
	size_t metric_count;
};

struct catalog_model {
	enum arch arch;
	const char *name;
	VECTOR(struct model_part) parts; /* The latest layer first. */
};

/* Maps the file and verifies its index. Close the layer even if this fails. */
MUST_CHECK struct pmukit_error *layer_open(struct layer *layer);
void layer_close(struct layer *layer);
/* Reads the whole file, the first time that it is called. */
MUST_CHECK struct pmukit_error *layer_verify_body(struct layer *layer);
MUST_CHECK struct pmukit_error *layer_part(const struct layer *layer, size_t index,
                                           struct model_part *part);
/* Names the file and the fix. */
ERROR_RESULT struct pmukit_error *layer_damaged(const struct layer *layer);

/* These take numbers as they are stored. An array that leaves the file is NULL. */
static inline const char *layer_string(const struct layer *layer, uint32_t stored)
{
	uint32_t offset = le32toh(stored);

	return offset < layer->strings_size ? layer->strings + offset : "";
}

static inline const void *layer_array(const struct layer *layer, uint32_t stored, uint64_t size)
{
	uint32_t offset = le32toh(stored);

	return offset + size <= layer->size ? layer->bytes + offset : NULL;
}
