/* Writes a tree in the form that format.h describes. */
#include "base/intern.h"
#include "catalog/format.h"
#include "catalog/tree.h"
#include <string.h>

struct writer {
	struct intern_table known_strings;
	VECTOR(uint32_t) string_offsets;
	struct text strings;
	/* The arrays, whose place in the file is known once every string has been seen. */
	struct text body;
	size_t body_start;
	struct pmukit_error *error; /* The first failure to store a string. */
};

static void writer_free(struct writer *writer)
{
	intern_table_free(&writer->known_strings);
	vector_free(&writer->string_offsets);
	text_free(&writer->strings);
	text_free(&writer->body);
	pmukit_error_free(writer->error);
}

static uint32_t put_string(struct writer *writer, const char *string)
{
	size_t length = strlen(string);
	uint32_t id = 0;

	if (!writer->error)
		writer->error = intern_add(&writer->known_strings, string, length, &id);
	if (!writer->error && id == writer->string_offsets.count) {
		writer->error =
			vector_push(&writer->string_offsets, (uint32_t)writer->strings.length);
		text_add_bytes(&writer->strings, string, length + 1);
	}
	return writer->error ? 0 : htole32(writer->string_offsets.items[id]);
}

static struct stored_array array_at(size_t offset, size_t count)
{
	return (struct stored_array){ htole32((uint32_t)offset), htole32((uint32_t)count) };
}

static size_t body_position(const struct writer *writer)
{
	return writer->body_start + writer->body.length;
}

static uint64_t double_to_stored(double value)
{
	return htole64((union double_bits){ .value = value }.bits);
}

static void put_terms(struct writer *writer, const struct catalog_event *event)
{
	for (size_t i = 0; i < event->term_count; i++) {
		struct stored_term term = { put_string(writer, event->terms[i].field),
			                    htole64(event->terms[i].value) };

		text_add_bytes(&writer->body, &term, sizeof(term));
	}
}

static void put_event(struct writer *writer, const struct catalog_event *event, size_t terms,
                      bool name_continues)
{
	struct stored_event stored = {
		.terms = htole32((uint32_t)terms),
		.term_count = (uint8_t)event->term_count,
		.precise = (uint8_t)event->precise,
		.flags = (name_continues ? STORED_NAME_CONTINUES : 0) |
		         (event->taken_alone ? STORED_TAKEN_ALONE : 0) |
		         (event->has_data_address ? STORED_DATA_ADDRESS : 0) |
		         (event->per_package ? STORED_PER_PACKAGE : 0) |
		         (event->deprecated ? STORED_DEPRECATED : 0),
		.period = htole64(event->period),
		.scale = double_to_stored(event->scale),
		.general_counters = htole64(event->general_counters),
		.general_counters_smt_off = htole64(event->general_counters_smt_off),
		.fixed_counters = htole64(event->fixed_counters),
	};

	stored.name = put_string(writer, event->name);
	stored.pmu = put_string(writer, event->pmu);
	stored.compat = put_string(writer, event->compat);
	stored.topic = put_string(writer, event->topic);
	stored.description = put_string(writer, event->description);
	stored.long_description = put_string(writer, event->long_description);
	stored.errata = put_string(writer, event->errata);
	stored.unit = put_string(writer, event->unit);
	text_add_bytes(&writer->body, &stored, sizeof(stored));
}

static void put_metric(struct writer *writer, const struct catalog_metric *metric)
{
	struct stored_metric stored = { .scale = double_to_stored(metric->scale) };

	stored.name = put_string(writer, metric->name);
	stored.pmu = put_string(writer, metric->pmu);
	stored.compat = put_string(writer, metric->compat);
	stored.formula = put_string(writer, metric->formula);
	stored.threshold = put_string(writer, metric->threshold);
	stored.groups = put_string(writer, metric->groups);
	stored.description = put_string(writer, metric->description);
	stored.long_description = put_string(writer, metric->long_description);
	stored.unit = put_string(writer, metric->unit);
	stored.aggregation = put_string(writer, metric->aggregation);
	text_add_bytes(&writer->body, &stored, sizeof(stored));
}

static bool repeats_previous_name(const struct tree_model *model, size_t index)
{
	return index > 0 && index < model->events.count &&
	       name_equal(model->events.items[index].event.name,
	                  model->events.items[index - 1].event.name);
}

static struct pmukit_error *put_slots(struct writer *writer, const struct tree_model *model,
                                      struct stored_model *stored)
{
	size_t count = 1;

	while (count < 3 * model->events.count)
		count *= 2;

	AUTO_FREE uint32_t *slots = calloc(count, sizeof(*slots));

	TRY_ALLOC(slots);
	for (size_t i = 0; i < model->events.count; i++) {
		if (repeats_previous_name(model, i))
			continue;

		size_t slot = stored_name_hash(model->events.items[i].event.name) & (count - 1);

		while (slots[slot])
			slot = (slot + 1) & (count - 1);
		slots[slot] = htole32((uint32_t)i + 1);
	}
	stored->slots = array_at(body_position(writer), count);
	text_add_bytes(&writer->body, slots, count * sizeof(*slots));
	return NULL;
}

static struct pmukit_error *put_entries(struct writer *writer, const struct tree_model *model,
                                        struct stored_model *stored)
{
	size_t terms = body_position(writer);

	vector_for_each(entry, &model->events)
		put_terms(writer, &entry->event);
	stored->events = array_at(body_position(writer), model->events.count);
	for (size_t i = 0; i < model->events.count; i++) {
		const struct catalog_event *event = &model->events.items[i].event;

		put_event(writer, event, terms, repeats_previous_name(model, i + 1));
		terms += event->term_count * sizeof(struct stored_term);
	}
	TRY(put_slots(writer, model, stored));
	stored->metrics = array_at(body_position(writer), model->metrics.count);
	vector_for_each(entry, &model->metrics)
		put_metric(writer, &entry->metric);
	return NULL;
}

/* Appends the models and rows to `file`, and fills the body. */
static struct pmukit_error *put_tree(struct writer *writer, const struct tree *tree,
                                     struct text *file)
{
	vector_for_each(model, &tree->models) {
		struct stored_model stored = { 0 };

		stored.arch_name = put_string(writer, arch_name((*model)->arch));
		stored.name = put_string(writer, (*model)->name);
		TRY(put_entries(writer, *model, &stored));
		text_add_bytes(file, &stored, sizeof(stored));
	}
	vector_for_each(row, &tree->rows) {
		struct stored_row stored = { put_string(writer, row->pattern),
			                     htole32((uint32_t)row->model->index) };

		text_add_bytes(file, &stored, sizeof(stored));
	}
	TRY(TAKE(writer->error));
	TRY(text_check(&writer->strings));
	return text_check(&writer->body);
}

static void put_index_strings(struct writer *writer, const struct tree *tree)
{
	vector_for_each(model, &tree->models) {
		put_string(writer, arch_name((*model)->arch));
		put_string(writer, (*model)->name);
	}
	vector_for_each(row, &tree->rows)
		put_string(writer, row->pattern);
}

static void seal(struct text *file, size_t index_size)
{
	struct stored_header *header = (struct stored_header *)file->data;
	size_t start = offsetof(struct stored_header, body_checksum);

	header->size = htole32((uint32_t)file->length);
	header->index_size = htole32((uint32_t)index_size);
	header->body_checksum =
		htole64(stored_checksum(file->data + index_size, file->length - index_size));
	header->index_checksum = htole64(stored_checksum(file->data + start, index_size - start));
}

struct pmukit_error *tree_compile(const struct tree *tree, const char *source, uint64_t import_time,
                                  struct text *file)
{
	AUTO(writer_free) struct writer writer = { 0 };
	size_t models = sizeof(struct stored_header);
	size_t rows = models + tree->models.count * sizeof(struct stored_model);
	size_t strings = rows + tree->rows.count * sizeof(struct stored_row);
	struct stored_header header = {
		.magic = LAYER_MAGIC,
		.version = htole32(LAYER_VERSION),
		.import_time = htole64(import_time),
		.strings = htole32((uint32_t)strings),
		.source = put_string(&writer, source),
		.models = array_at(models, tree->models.count),
		.rows = array_at(rows, tree->rows.count),
	};

	put_index_strings(&writer, tree);

	size_t index_size = strings + writer.strings.length;

	/* The first pass finds the size of the strings, and so where the body starts. */
	for (int pass = 0; pass < 2; pass++) {
		writer.body_start = strings + writer.strings.length;
		text_truncate(&writer.body, 0);
		text_truncate(file, 0);
		text_add_bytes(file, &header, sizeof(header));
		TRY(put_tree(&writer, tree, file));
	}
	text_add_bytes(file, writer.strings.data, writer.strings.length);
	text_add_bytes(file, text_string(&writer.body), writer.body.length);
	text_add_char(file, '\0');
	TRY(text_check(file));
	seal(file, index_size);
	return NULL;
}
