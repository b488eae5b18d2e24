/* What to record. Zero is the default for every member. */
#pragma once

#include "count/filter.h"
#include "count/target.h"

#define DEFAULT_FREQUENCY 4000
#define OFF_CPU_FREQUENCY 999        /* Its samples copy the stack. */
#define HIGHEST_FREQUENCY UINT64_MAX /* Whatever the kernel allows. */

struct call_graph {
	enum {
		CALL_GRAPH_NONE,
		CALL_GRAPH_FRAME_POINTER,
		CALL_GRAPH_DWARF,
		CALL_GRAPH_LBR
	} method;
	uint32_t stack_bytes; /* To copy for CALL_GRAPH_DWARF. */
	uint16_t max_frames;
};

/* A size or a time. With neither, the option's default. */
struct amount {
	bool is_set;
	uint64_t bytes, time;
};

struct record_settings {
	struct string_vector event_lists;
	struct trace_filters filters;
	struct target_options target;
	struct string_vector cgroups; /* Lists, with a name for each event or one for all. */
	uint64_t frequency, period;
	struct call_graph call_graph;
	uint64_t branch_filter;
	uint64_t sample_bits;       /* PERF_SAMPLE_*, besides those that the rest implies. */
	const char *user_registers; /* As registers_parse() takes them. */
	bool data_mappings;
	bool no_inherit;
	bool thread_counts, switch_events;
	bool only_user_frames, only_kernel_frames;
	bool strict_frequency;
	bool off_cpu;
	bool all_user, all_kernel;
	bool has_clock;
	int clock;
	int delay_ms;        /* If negative, sampling waits for a command. */
	const char *control; /* As control_open() takes it. */
	struct amount overwrite, switch_output;
	int most_files;
	size_t buffer_pages; /* For each CPU; a power of two. */
	int compression_level;
	bool no_cache, caches_unsampled;
	bool embeds; /* The files must last until the recorder is freed, even with no cache. */
	const char *cache_folder;          /* NULL means ~/.debug. */
	const char *output;                /* "-" is standard output. */
	struct string_vector command_line; /* The recorder's own, for the file's header. */
};

static inline bool is_flight_recording(const struct record_settings *settings)
{
	return settings->overwrite.is_set || settings->switch_output.is_set;
}

/* As perf takes it: "100M" is a size and "10m" a time. `word` stands for neither. NULL is not set.
 */
MUST_CHECK struct pmukit_error *amount_parse(const char *option, const char *typed,
                                             const char *word, struct amount *amount);

void record_settings_free(struct record_settings *settings);

/* "fp[,FRAMES]", "dwarf[,BYTES]", "lbr" or "no". */
MUST_CHECK struct pmukit_error *call_graph_parse(const char *words, struct call_graph *graph);
MUST_CHECK struct pmukit_error *call_graph_set_stack_bytes(struct call_graph *graph,
                                                           const char *number);
MUST_CHECK struct pmukit_error *call_graph_set_max_frames(struct call_graph *graph,
                                                          const char *number);
