#include "base/scan.h"
#include "event/branches.h"
#include "event_options.h"
#include "job.h"
#include "options.h"
#include "output_path.h"
#include "record/attrs.h"
#include <limits.h>
#include <string.h>
#include <time.h>

#define MAX_COMPRESSION_LEVEL 22
#define MAX_BUFFER_BYTES BIT(30)

/* Options that need more than storing. */
struct typed {
	const char *frequency, *period, *call_graph, *branch_filter, *buffer_size, *clock;
	bool frame_pointers, any_branch, is_implied;
};

void record_job_free(struct record_job *job)
{
	record_settings_free(&job->settings);
	arena_free(&job->arena);
}

static struct pmukit_error *parse_rate(const struct typed *typed, struct record_settings *settings)
{
	if (typed->frequency && typed->period)
		return error_new(PMUKIT_INVALID,
		                 "choose a frequency (-F) or a period (-c), not both");
	if (typed->period && (!parse_u64(typed->period, &settings->period) || !settings->period ||
	                      settings->period > INT64_MAX))
		return error_new(PMUKIT_INVALID, "--count takes a whole number above 0, not '%s'",
		                 typed->period);
	if (typed->frequency && name_equal(typed->frequency, "max"))
		settings->frequency = HIGHEST_FREQUENCY;
	else if (typed->frequency &&
	         (!parse_u64(typed->frequency, &settings->frequency) || !settings->frequency))
		return error_new(PMUKIT_INVALID,
		                 "--freq takes a whole number above 0, or max, not '%s'",
		                 typed->frequency);
	return NULL;
}

static struct pmukit_error *parse_buffer_size(const char *size, size_t *pages)
{
	static const char units[] = "bkmg";
	size_t page_size = getpagesize();
	char *end;
	uint64_t number = strtoull(size, &end, 10);
	const char *unit = *end ? strchr(units, ascii_lower(*end)) : NULL;
	uint64_t scale = unit ? BIT(10 * (unit - units)) : page_size;

	if (!number || end[unit != NULL] || number > MAX_BUFFER_BYTES / scale)
		return error_new(PMUKIT_INVALID,
		                 "--mmap-pages takes a number of pages, or a size such as 512K or "
		                 "8M, up to 1G, not '%s'",
		                 size);
	for (*pages = 1; *pages * page_size < number * scale;)
		*pages *= 2;
	return NULL;
}

static struct pmukit_error *parse_clock(const char *name, struct record_settings *settings)
{
	static const struct {
		const char *name;
		clockid_t id;
	} clocks[] = {
		{ "monotonic", CLOCK_MONOTONIC },
		{ "mono", CLOCK_MONOTONIC },
		{ "monotonic_raw", CLOCK_MONOTONIC_RAW },
		{ "raw", CLOCK_MONOTONIC_RAW },
		{ "realtime", CLOCK_REALTIME },
		{ "real", CLOCK_REALTIME },
		{ "boottime", CLOCK_BOOTTIME },
		{ "boot", CLOCK_BOOTTIME },
		{ "tai", CLOCK_TAI },
	};
	const char *bare = skip_prefix(name, "CLOCK_") ?: skip_prefix(name, "clock_") ?: name;
	int number;
	bool is_number = parse_int(name, &number);

	array_for_each(clock, clocks) {
		if (is_number ? number == clock->id : name_equal(bare, clock->name)) {
			settings->has_clock = true;
			settings->clock = clock->id;
			return NULL;
		}
	}
	return error_new(PMUKIT_INVALID,
	                 "--clockid takes monotonic, monotonic_raw, realtime, boottime or tai, not "
	                 "'%s'",
	                 name);
}

static struct pmukit_error *interpret(const struct typed *typed, struct record_settings *settings)
{
	if (settings->all_user && settings->all_kernel)
		return error_new(PMUKIT_INVALID, "choose --all-user or --all-kernel, not both");
	if (!*settings->output)
		return error_new(PMUKIT_INVALID, "the name of the output is empty");
	if (settings->delay_ms < 0 && !settings->control)
		return error_new(PMUKIT_INVALID,
		                 "--delay -1 waits for 'enable', so it needs --control");
	settle_target(&settings->target);
	TRY(parse_rate(typed, settings));
	if (typed->call_graph || typed->frame_pointers)
		TRY(call_graph_parse(typed->call_graph ?: "fp", &settings->call_graph));
	if (typed->branch_filter || typed->any_branch)
		TRY(branch_filter_parse(typed->branch_filter ?: "any", &settings->branch_filter));
	if (typed->buffer_size)
		TRY(parse_buffer_size(typed->buffer_size, &settings->buffer_pages));
	if (typed->clock)
		TRY(parse_clock(typed->clock, settings));
	settings->no_inherit |= settings->target.tids && !settings->target.pids;
	return NULL;
}

static struct pmukit_error *
remember_command_line(struct record_job *job, const struct command *command, int argc, char **argv)
{
	struct string_vector *words = &job->settings.command_line;
	char *start = arena_printf(&job->arena, "pmukit %s", command->name);

	TRY_ALLOC(start);
	while (start)
		TRY(vector_push(words, strsep(&start, " ")));
	for (int i = 1; i < argc; i++)
		TRY(vector_push(words, argv[i]));
	return NULL;
}

struct pmukit_error *record_job_parse(struct record_job *job, const struct command *command,
                                      const struct option_spec *own, int argc, char **argv)
{
	AUTO_VECTOR VECTOR(struct option_spec) specs = { 0 };
	struct record_settings *settings = &job->settings;
	struct target_options *target = &settings->target;
	struct typed typed = { 0 };
	struct operands operands;
	// clang-format off
	const struct option_spec common[] = {
		OPTION_STRING('F', "freq", "HZ", &typed.frequency, "samples a second, or max (4000; by timer, 999 for mem and 2000 for c2c)"),
		OPTION_STRING('c', "count", "N", &typed.period, "sample every Nth event instead"),
		OPTION_FLAG('g', "stacks", &typed.frame_pointers, "record call stacks, by frame pointer"),
		OPTION_STRING(0, "call-graph", "METHOD", &typed.call_graph, "record them by fp[,FRAMES], dwarf[,BYTES] or lbr"),
		OPTION_FLAG('b', "branch-any", &typed.any_branch, "record the last branches taken"),
		OPTION_STRING('j', "branch-filter", "KINDS", &typed.branch_filter, "only these, such as any_call,u"),
		OPTION_FLAG('T', "timestamp", &typed.is_implied, "record each sample's time (always on)"),
		OPTION_FLAG(0, "all-user", &settings->all_user, "sample user code only"),
		OPTION_FLAG(0, "all-kernel", &settings->all_kernel, "sample the kernel only"),
		OPTION_FLAG('a', "all-cpus", &target->all_cpus, "sample everything on every CPU"),
		OPTION_STRING('p', "pid", "PIDS", &target->pids, "sample running processes"),
		OPTION_FLAG('i', "no-inherit", &settings->no_inherit, "leave out new threads and children"),
		OPTION_NUMBER('D', "delay", "MS", &settings->delay_ms, -1, INT_MAX, "wait this long before sampling; -1 waits for --control"),
		OPTION_STRING(0, "control", "fifo:CTL[,ACK]", &settings->control, "take enable, disable, snapshot and stop from here; or fd:"),
		OPTION_STRING('o', "output", "FILE", &settings->output, "where to write, or - for stdout (perf.data)"),
		OPTION_STRING('m', "mmap-pages", "SIZE", &typed.buffer_size, "each CPU's buffer, in pages or as 8M"),
		OPTION_OPTIONAL_NUMBER('z', "compression-level", "N", &settings->compression_level, 0, MAX_COMPRESSION_LEVEL, "1", "compress with zstd, at level 1 or N"),
		OPTION_STRING('k', "clockid", "CLOCK", &typed.clock, "take times from this clock, such as monotonic"),
		OPTION_FLAG('N', "no-buildid-cache", &settings->no_cache, "keep no binaries for later reports"),
		OPTION_STRING(0, "buildid-dir", "DIR", &settings->cache_folder, "keep them here (~/.debug)"),
		OPTION_FLAG('q', "quiet", &job->quiet, "print only errors"),
		{ 0 },
	};
	// clang-format on

	for (; own->kind; own++)
		TRY(vector_push(&specs, *own));
	array_for_each(spec, common)
		TRY(vector_push(&specs, *spec));
	settings->output = default_recording_output();
	TRY(remember_command_line(job, command, argc, argv));
	TRY(options_parse(command, specs.items, argc, argv, &operands));
	job->command = operands.count ? operands.words : NULL;

	AUTO_TEXT struct text output = { 0 };

	TRY(output_path_expand(settings->output, &output));
	TRY_ALLOC(settings->output = arena_string(&job->arena, text_string(&output)));
	return interpret(&typed, settings);
}

struct pmukit_error *record_job_check_target(const struct record_job *job)
{
	if (job->command || !record_follows_workload(&job->settings))
		return NULL;
	return error_new(PMUKIT_INVALID,
	                 "name a command to run, or choose a target with -a, -C, -p or --tid");
}
