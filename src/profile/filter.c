#include "profile/filter.h"

#include "base/scan.h"
#include <string.h>

void filter_free(struct filter *filter)
{
	intern_table_free(&filter->comms);
	intern_table_free(&filter->pids);
	intern_table_free(&filter->tids);
	intern_table_free(&filter->dsos);
	intern_table_free(&filter->symbols);
	intern_table_free(&filter->cgroups);
	vector_free(&filter->times);
	arena_free(&filter->arena);
}

/* A comma within the brackets of a C++ name is part of it. */
static size_t item_length(const char *list)
{
	int depth = 0;
	size_t length = 0;

	for (; list[length] && (list[length] != ',' || depth > 0); length++)
		depth += !!strchr("<(", list[length]) - !!strchr(">)", list[length]);
	return depth > 0 ? strcspn(list, ",") : length;
}

/* Without the usual mount point and the slashes at its ends, so the root is empty. */
static const char *bare_cgroup(const char *path, size_t *length)
{
	const char *rest = skip_prefix(path, "/sys/fs/cgroup");

	path = rest && (!*rest || *rest == '/') ? rest : path;
	path += strspn(path, "/");
	for (*length = strlen(path); *length && path[*length - 1] == '/';)
		--*length;
	return path;
}

static struct pmukit_error *parse_set(struct filter *filter, const char *option, const char *list,
                                      bool of_numbers, struct intern_table *set)
{
	for (const char *at = list; at && *at; at += *at == ',') {
		size_t length = item_length(at);
		char *item = arena_substring(&filter->arena, at, length);
		uint32_t id;
		int32_t number;

		TRY_ALLOC(item);
		at += length;
		if (!*(item = trim(item)))
			continue;
		if (of_numbers && !parse_int(item, &number))
			return error_new(PMUKIT_INVALID, "--%s takes numbers, not '%s'", option,
			                 item);
		length = strlen(item);

		const char *name = set == &filter->cgroups ? bare_cgroup(item, &length) : item;

		TRY(of_numbers ? intern_add(set, &number, sizeof(number), &id)
		               : intern_add(set, name, length, &id));
	}
	return list && !set->keys.count ? error_new(PMUKIT_INVALID, "--%s is empty", option) : NULL;
}

static struct pmukit_error *parse_states(struct filter *filter, const char *list)
{
	AUTO(intern_table_free) struct intern_table names = { 0 };

	TRY(parse_set(filter, "state", list, false, &names));
	vector_for_each(name, &names.keys) {
		if (!thread_states_named(name->bytes))
			return error_new(PMUKIT_INVALID,
			                 "--state takes running, runnable, blocked, lock, disk, "
			                 "network, sleep, page-fault or other, not '%s'",
			                 name->bytes);
		filter->states |= thread_states_named(name->bytes);
	}
	return NULL;
}

struct pmukit_error *filter_parse(struct filter *filter, const struct filter_options *options)
{
	TRY(parse_set(filter, "comms", options->comms, false, &filter->comms));
	TRY(parse_set(filter, "pid", options->pids, true, &filter->pids));
	TRY(parse_set(filter, "tid", options->tids, true, &filter->tids));
	TRY(parse_set(filter, "dsos", options->dsos, false, &filter->dsos));
	TRY(parse_set(filter, "symbols", options->symbols, false, &filter->symbols));
	TRY(parse_set(filter, "cgroups", options->cgroups, false, &filter->cgroups));
	TRY(parse_states(filter, options->states));
	if (options->cpus)
		TRY(cpu_list_parse(options->cpus, &filter->arena, &filter->cpus));
	filter->needs_symbol = options->needs_symbol;
	filter->time_text = options->time;
	/* Any range will do to check the syntax, until filter_check() knows the recording's. */
	return options->time
	               ? time_ranges_parse(options->time, (struct time_range){ 0, UINT64_MAX / 2 },
	                                   &filter->times)
	               : NULL;
}

bool recording_samples(const struct recording_header *header, uint64_t fields)
{
	vector_for_each(event, &header->events)
		if (((*event)->attr.sample_type & fields) == fields)
			return true;
	return false;
}

struct pmukit_error *recording_check_cgroups(const struct recording_header *header)
{
	if (recording_samples(header, PERF_SAMPLE_CGROUP))
		return NULL;
	return error_new(PMUKIT_INVALID,
	                 "the samples in %s do not say their cgroup; record with --all-cgroups",
	                 header->path);
}

struct pmukit_error *filter_check(struct filter *filter, const struct recording_header *header)
{
	if (filter->cpus.count && !recording_samples(header, PERF_SAMPLE_CPU))
		return error_new(PMUKIT_INVALID,
		                 "the samples in %s do not say their CPU; record with -a, -C or "
		                 "--sample-cpu",
		                 header->path);
	if (filter->time_text && !recording_samples(header, PERF_SAMPLE_TIME))
		return error_new(PMUKIT_INVALID, "the samples in %s do not say their time",
		                 header->path);
	if (filter->time_text && time_ranges_are_relative(filter->time_text)) {
		struct time_range whole;

		if (!header->file_size)
			return error_new(PMUKIT_INVALID,
			                 "--time %s needs a file: a pipe does not say when it "
			                 "starts and ends",
			                 filter->time_text);
		TRY(recording_time_range(header->given_path, &whole));
		TRY(time_ranges_parse(filter->time_text, whole, &filter->times));
	}
	return filter->cgroups.keys.count ? recording_check_cgroups(header) : NULL;
}

struct pmukit_error *filter_explain_emptiness(const struct filter *filter,
                                              struct recording *recording, const char *thing,
                                              struct notices *notices)
{
	const struct {
		bool is_set;
		const char *option, *key;
	} filters[] = {
		{ filter->comms.keys.count, "--comms", "comm" },
		{ filter->pids.keys.count, "--pid", "pid" },
		{ filter->tids.keys.count, "--tid", "tid" },
		{ filter->cpus.count, "--cpu", "cpu" },
		{ filter->cgroups.keys.count, "--cgroups", "cgroup" },
		{ filter->states, "--state", "state" },
		{ filter->dsos.keys.count, "--dsos", "dso" },
		{ filter->symbols.keys.count, "--symbols", "symbol" },
		{ filter->needs_symbol, "--hide-unresolved", "symbol" },
		{ filter->time_text, "--time", "time" },
	};
	const char *path = recording_header(recording)->path;
	AUTO_TEXT struct text options = { 0 };
	AUTO_TEXT struct text fix = { 0 };

	if (!recording_totals(recording)->records[PERF_RECORD_SAMPLE])
		return notices_add(notices, NOTICE_NO_SAMPLES, NULL, "%s has no samples", path);
	array_for_each(each, filters) {
		if (!each->is_set)
			continue;
		text_printf(&fix, "%s%s", options.length ? "," : "report --sort ", each->key);
		text_separate(&options, ", ");
		text_add(&options, each->option);
	}
	text_add(&fix, " shows what there is");
	TRY(text_check(&options) ?: text_check(&fix));
	if (!options.length)
		return notices_add(notices, NOTICE_NO_SAMPLES, NULL, "%s has no %s to show", path,
		                   thing);
	return notices_add(notices, NOTICE_FILTER, fix.data, "no %s in %s passes the filters (%s)",
	                   thing, path, options.data);
}

static bool keeps(const struct intern_table *set, const void *bytes, size_t length)
{
	uint32_t id;

	return !set->keys.count || intern_find(set, bytes, length, &id);
}

static bool keeps_name(const struct intern_table *set, const char *name)
{
	return !set->keys.count || keeps(set, name, strlen(name));
}

bool filter_keeps_cpu(const struct filter *filter, int32_t cpu)
{
	return !filter->cpus.count || cpu_list_has(&filter->cpus, cpu);
}

bool filter_keeps_thread(const struct filter *filter, const char *comm, int32_t pid, int32_t tid)
{
	return keeps_name(&filter->comms, comm) && keeps(&filter->pids, &pid, sizeof(pid)) &&
	       keeps(&filter->tids, &tid, sizeof(tid));
}

bool filter_keeps_cgroup(const struct filter *filter, const char *path)
{
	size_t length;

	if (!filter->cgroups.keys.count)
		return true;
	if (!path)
		return keeps_name(&filter->cgroups, "[unknown]");
	path = bare_cgroup(path, &length);
	for (size_t end = 0; end <= length; end++)
		if ((!end || end == length || path[end] == '/') &&
		    keeps(&filter->cgroups, path, end))
			return true;
	return false;
}

bool filter_keeps_sample(const struct filter *filter, const struct tasks *tasks,
                         const struct sample *sample, const struct task_view *task)
{
	char buffer[COMM_BUFFER_SIZE];
	const char *comm = filter->comms.keys.count ? task_comm(task, buffer) : "";
	const struct mapping *mapping =
		filter->dsos.keys.count ? task_find(task, sample->cpumode, sample->ip) : NULL;

	return filter_keeps_binary(filter, mapping ? mapping->binary : NULL) &&
	       filter_keeps_time(filter, sample->time) && filter_keeps_cpu(filter, sample->cpu) &&
	       filter_keeps_thread(filter, comm, sample->pid, sample->tid) &&
	       (!filter->cgroups.keys.count ||
	        filter_keeps_cgroup(filter, tasks_cgroup(tasks, sample->cgroup)));
}

bool filter_keeps_binary(const struct filter *filter, const struct binary *binary)
{
	return keeps_name(&filter->dsos, binary ? binary->name : "[unknown]") ||
	       (binary && keeps_name(&filter->dsos, binary->path));
}

bool filter_keeps_place(const struct filter *filter, struct symbol_store *store,
                        const struct binary *binary, struct symbol *symbol)
{
	return filter_keeps_binary(filter, binary) &&
	       (!filter->needs_symbol || is_resolved(symbol)) &&
	       (keeps_name(&filter->symbols,
	                   is_resolved(symbol) ? symbol->raw_name : "[unknown]") ||
	        (symbol && keeps_name(&filter->symbols, symbol_name(store, symbol))));
}
