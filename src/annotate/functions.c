#include "annotate/functions.h"

#include "base/scan.h"
#include "base/suggest.h"
#include "output/escape.h"
#include "output/number.h"
#include "profile/rows.h"
#include <inttypes.h>

void annotated_functions_free(struct annotated_functions *functions)
{
	vector_for_each(annotation, &functions->annotations)
		annotation_free(annotation);
	vector_free(&functions->annotations);
	named_stacks_free(&functions->named);
	annotator_free(&functions->annotator);
	profile_free_at(&functions->annotator.profile);
}

static bool is_named(const struct place *place, const char *wanted)
{
	const char *rest = skip_prefix(place_name(place) ?: "", wanted);
	uint64_t address;

	if (!place->raw_name)
		return parse_u64(wanted, &address) && address == place->address;
	return !strcmp(place->raw_name, wanted) || (rest && (!*rest || strchr("(<@", *rest)));
}

/* A function that was asked for must be shown. Any other is left out with a notice. */
static struct pmukit_error *add_annotation(struct annotated_functions *functions,
                                           const struct place *place, uint32_t event)
{
	struct annotation annotation = {
		.event_period = functions->named.events.items[event].whole.period
	};
	AUTO_POINTER(pmukit_error_free)
	struct pmukit_error *error = annotate(&functions->annotator, place, event,
	                                      (struct thread_choice){ 0 }, &annotation)
	                                     ?: vector_push(&functions->annotations, annotation);

	if (!error)
		return NULL;
	annotation_free(&annotation);
	if (functions->settings.symbol || pmukit_error_cause(error) == PMUKIT_NO_MEMORY)
		return TAKE(error);
	return notices_add(functions->annotator.notices, NOTICE_MISSING_NAMES, NULL, "%s",
	                   pmukit_error_message(error));
}

struct pmukit_error *annotated_functions_read(struct annotated_functions *functions,
                                              const struct symbol_options *options,
                                              const struct filter *filter)
{
	const struct annotate_settings *settings = &functions->settings;
	const struct named_stacks *named = &functions->named;
	struct annotator *annotator = &functions->annotator;
	AUTO(row_table_free) struct row_table rows = { 0 };
	struct suggestions suggestions = { .typed = settings->symbol };

	TRY(profile_create(annotator->analysis, filter,
	                   &(struct stack_options){ .counting.merges_threads = true },
	                   &annotator->profile));
	TRY(profile_finish(annotator->profile));
	TRY(profile_snapshot(annotator->profile, &functions->named));
	if (!named->stacks.count)
		return filter_explain_emptiness(filter, annotator->analysis->recording, "sample",
		                                annotator->notices);
	TRY(row_table_build(&rows, named, &(struct sort_order){ { KEY_SYMBOL }, 1 }, false));
	vector_for_each(row, &rows.rows) {
		const struct place *place = &named->places.places.items[row_value(&rows, row, 0)];

		if (settings->symbol ? is_named(place, settings->symbol)
		                     : percent_of(row->self.period,
		                                  named->events.items[row->event].kept.period) >=
		                               settings->percent_limit)
			TRY(add_annotation(functions, place, row->event));
		else if (settings->symbol && place_name(place))
			suggestions_offer(&suggestions, place_name(place));
	}
	if (settings->symbol && !functions->annotations.count)
		return suggestions_append(&suggestions, error_new(PMUKIT_NOT_FOUND,
		                                                  "no sample in %s was taken in %s",
		                                                  annotator->analysis->header->path,
		                                                  settings->symbol));
	if (!functions->annotations.count)
		TRY(notices_add(annotator->notices, NOTICE_NO_SAMPLES,
		                "name one, or lower --percent-limit",
		                "no function whose code can be read has %g%% of the samples",
		                settings->percent_limit));
	return annotations_add_memory(annotator, options, filter, &functions->annotations);
}

static void print_source(const struct annotated_instruction *instruction, FILE *out)
{
	const char *text = instruction->source_text ?: "";

	fputs("         : ", out);
	print_visible(out, basename(instruction->file));
	fprintf(out, ":%-4u ", instruction->line);
	for (text += strspn(text, " \t"); *text; text += *text == '\t') {
		AUTO_FREE char *part = strndup(text, strcspn(text, "\t"));

		print_visible(out, part ?: "");
		text += strcspn(text, "\t");
		fputs(*text ? " " : "", out);
	}
	if (instruction->inlined_function) {
		fputs("  (inlined ", out);
		print_visible(out, instruction->inlined_function);
		putc(')', out);
	}
	putc('\n', out);
}

/* In the layout of perf's --stdio. */
static struct pmukit_error *print_annotation(const struct annotate_settings *settings,
                                             const struct annotation *annotation,
                                             const struct output *output)
{
	AUTO_TEXT struct text remarks = { 0 };
	FILE *out = output->stream;

	fprintf(out, " %s |\tSource code & Disassembly of ",
	        settings->shows_samples ? "Samples" : "Percent");
	print_visible(out, annotation->binary->name);
	fputs(" for ", out);
	print_visible(out, annotation->event_name);
	fprintf(out, " (%" PRIu64 " samples, percent: local period)\n", annotation->weight.samples);
	fprintf(out, "%.79s\n         : %016" PRIx64 " <",
	        "--------------------------------------------------------------------------------",
	        annotation->instructions.items->address);
	print_visible(out, annotation->name);
	fprintf(out, ">: %.2f%% of the event, hottest at %" PRIx64 "\n",
	        percent_of(annotation->weight.period, annotation->event_period),
	        annotation->instructions.items[annotation->hottest].address);
	vector_for_each(instruction, &annotation->instructions) {
		double percent = percent_of(instruction->weight.period, annotation->weight.period);
		const char *color = terminal_heat(&output->terminal, percent);

		if (instruction->starts_line && !settings->no_source)
			print_source(instruction, out);
		fputs(color ?: "", out);
		if (settings->shows_samples)
			fprintf(out, "%8" PRIu64, instruction->weight.samples);
		else
			fprintf(out, "%8.2f", percent);
		fprintf(out, "%s :   %" PRIx64 ": %s ", color ? COLOR_RESET : "",
		        instruction->address, instruction->lanes);
		print_visible(out, instruction->text);
		text_truncate(&remarks, 0);
		add_instruction_remarks(&remarks, instruction);
		fputs(remarks.length ? "   # " : "", out);
		print_visible(out, text_string(&remarks));
		putc('\n', out);
	}
	putc('\n', out);
	return text_check(&remarks);
}

#define NOT_IN_JSON .left_out = BIT(FORMAT_JSON)

static const struct table_column instruction_columns[] = {
	{ .name = "event", NOT_IN_JSON },
	{ .name = "dso", NOT_IN_JSON },
	{ .name = "symbol", NOT_IN_JSON },
	{ .name = "address", .kind = COLUMN_HEX },
	{ .name = "samples", .kind = COLUMN_INTEGER },
	{ .name = "period", .kind = COLUMN_INTEGER },
	{ .name = "percent", .kind = COLUMN_PERCENT, .csv_decimals = 2 },
	{ .name = "text" },
	{ .name = "target", .kind = COLUMN_HEX, .is_optional = true },
	{ .name = "file", .is_optional = true },
	{ .name = "line", .kind = COLUMN_INTEGER, .is_optional = true },
	{ .name = "source", .is_optional = true },
	{ .name = "inlined", .is_optional = true },
	{ .name = "field", .is_optional = true },
	{ .name = "level", .is_optional = true },
	{ .name = "latency", .kind = COLUMN_REAL, .is_optional = true },
	{ .name = "likely_cause", .kind = COLUMN_FLAG, .is_optional = true },
};

static void add_unless_zero(struct table *table, uint64_t number)
{
	if (number)
		table_add_uint(table, number);
	else
		table_add_missing(table);
}

static void add_rows(struct table *table, const struct annotate_settings *settings,
                     const struct annotation *annotation)
{
	vector_for_each(instruction, &annotation->instructions) {
		table_add_static(table, annotation->event_name);
		table_add_static(table, annotation->binary->name);
		table_add_static(table, annotation->name);
		table_add_uint(table, instruction->address);
		table_add_uint(table, instruction->weight.samples);
		table_add_uint(table, instruction->weight.period);
		table_add_real(table,
		               percent_of(instruction->weight.period, annotation->weight.period));
		table_add_static(table, instruction->text);
		add_unless_zero(table, instruction->target);
		table_add_static(table, instruction->file);
		add_unless_zero(table, instruction->line);
		table_add_static(table, settings->no_source ? NULL : instruction->source_text);
		table_add_static(table, instruction->inlined_function);
		table_add_static(table, instruction->data);
		table_add_static(table, instruction->level);
		table_add_real(table, instruction->mean_latency ?: __builtin_nan(""));
		add_unless_zero(table, instruction->is_likely_cause);
	}
}

static struct pmukit_error *write_json(const struct annotated_functions *functions, FILE *out)
{
	struct json_writer json = { .out = out };

	json_begin_object(&json, NULL);
	json_begin_array(&json, "functions");
	vector_for_each(annotation, &functions->annotations) {
		AUTO_TABLE struct table table = TABLE(instruction_columns);

		json_begin_object(&json, NULL);
		json_put_string(&json, "event", annotation->event_name);
		json_put_string(&json, "dso", annotation->binary->name);
		json_put_string(&json, "symbol", annotation->name);
		json_put_uint(&json, "samples", annotation->weight.samples);
		json_put_uint(&json, "period", annotation->weight.period);
		json_put_bool(&json, "skids", annotation->skids);
		json_put_hex(&json, "hottest",
		             annotation->instructions.items[annotation->hottest].address);
		add_rows(&table, &functions->settings, annotation);
		TRY(table_put_rows(&table, &json, "instructions"));
		json_end_object(&json);
	}
	json_end_array(&json);
	notices_put(functions->annotator.notices, &json);
	json_end_object(&json);
	return NULL;
}

struct pmukit_error *annotated_functions_write(const struct annotated_functions *functions,
                                               const struct output *output)
{
	AUTO_TABLE struct table table = TABLE(instruction_columns);

	if (output->format == FORMAT_JSON)
		return write_json(functions, output->stream);
	vector_for_each(annotation, &functions->annotations) {
		if (output->format == FORMAT_TABLE)
			TRY(print_annotation(&functions->settings, annotation, output));
		else
			add_rows(&table, &functions->settings, annotation);
	}
	return output->format == FORMAT_TABLE ? NULL : table_write(&table, output);
}
