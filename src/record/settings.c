#include "record/settings.h"

#include "base/clock.h"
#include "base/scan.h"
#include <string.h>

/* A sample's size is a 16-bit number, and its parts are aligned. */
#define MAX_STACK_BYTES 65528

void record_settings_free(struct record_settings *settings)
{
	vector_free(&settings->event_lists);
	vector_free(&settings->cgroups);
	vector_free(&settings->filters);
	vector_free(&settings->command_line);
}

struct pmukit_error *call_graph_set_stack_bytes(struct call_graph *graph, const char *number)
{
	uint64_t bytes;

	if (!parse_u64(number, &bytes) || !bytes || bytes > MAX_STACK_BYTES)
		return error_new(PMUKIT_INVALID, "a stack's size is from 1 to %d bytes, not '%s'",
		                 MAX_STACK_BYTES, number);
	graph->stack_bytes = (bytes + 7) / 8 * 8;
	return NULL;
}

struct pmukit_error *call_graph_set_max_frames(struct call_graph *graph, const char *number)
{
	uint64_t frames;

	if (!parse_u64(number, &frames) || !frames || frames > UINT16_MAX)
		return error_new(PMUKIT_INVALID, "a stack's depth is from 1 to %d frames, not '%s'",
		                 UINT16_MAX, number);
	graph->max_frames = frames;
	return NULL;
}

struct pmukit_error *call_graph_parse(const char *words, struct call_graph *graph)
{
	AUTO_FREE char *copy = strdup(words);
	char *size = copy;

	TRY_ALLOC(copy);

	const char *method = trim(strsep(&size, ","));

	if (name_equal(method, "fp")) {
		graph->method = CALL_GRAPH_FRAME_POINTER;
		return size ? call_graph_set_max_frames(graph, trim(size)) : NULL;
	}
	if (name_equal(method, "dwarf")) {
		graph->method = CALL_GRAPH_DWARF;
		return size ? call_graph_set_stack_bytes(graph, trim(size)) : NULL;
	}
	if (size || !(name_equal(method, "lbr") || name_equal(method, "no")))
		return error_new(PMUKIT_INVALID,
		                 "a call graph is fp[,FRAMES], dwarf[,BYTES], lbr or no, not '%s'",
		                 words);
	graph->method = name_equal(method, "lbr") ? CALL_GRAPH_LBR : CALL_GRAPH_NONE;
	return NULL;
}

struct pmukit_error *amount_parse(const char *option, const char *typed, const char *word,
                                  struct amount *amount)
{
	static const struct {
		const char *name;
		uint64_t bytes, time;
	} units[] = {
		{ "B", 1, 0 },
		{ "K", BIT(10), 0 },
		{ "k", BIT(10), 0 },
		{ "M", BIT(20), 0 },
		{ "G", BIT(30), 0 },
		{ "ms", 0, MILLISECOND },
		{ "s", 0, SECOND },
		{ "m", 0, 60 * SECOND },
		{ "h", 0, 3600 * SECOND },
		{ "d", 0, 86400 * SECOND },
	};
	const char *end;

	*amount = (struct amount){ .is_set = typed };
	if (!typed || name_equal(typed, word))
		return NULL;

	double number = scan_double(typed, &end);

	array_for_each(unit, units) {
		double value = number * (double)(unit->bytes + unit->time);

		if (strcmp(end, unit->name) == 0 && value >= 1 && value < (double)BIT(62)) {
			*(unit->bytes ? &amount->bytes : &amount->time) = (uint64_t)value;
			return NULL;
		}
	}
	return error_new(
		PMUKIT_INVALID,
		"%s takes a size with B, K, M or G, or a time with ms, s, m, h or d, not '%s'",
		option, typed);
}
