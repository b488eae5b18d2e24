#include "script/fields.h"
#include "base/scan.h"
#include "base/suggest.h"
#include <string.h>

#define TASK_FIELDS (SCRIPT_COMM | SCRIPT_TID | SCRIPT_CPU | SCRIPT_TIME | SCRIPT_EVENT)
#define CODE_FIELDS (SCRIPT_IP | SCRIPT_SYMBOL | SCRIPT_SYMBOL_OFFSET | SCRIPT_BINARY)
#define MEMORY_FIELDS \
	(SCRIPT_ADDRESS | SCRIPT_DATA_SOURCE | SCRIPT_WEIGHT | SCRIPT_INSTRUCTION_LATENCY | \
	 SCRIPT_PHYSICAL_ADDRESS)

static const struct field_name {
	const char *name;
	uint32_t field;
	uint64_t sampled_as; /* Any of these will do; 0 if it needs none. */
	const char *record_option;
} names[] = {
	{ "comm", SCRIPT_COMM, 0, NULL },
	{ "pid", SCRIPT_PID, PERF_SAMPLE_TID, NULL },
	{ "tid", SCRIPT_TID, PERF_SAMPLE_TID, NULL },
	{ "cpu", SCRIPT_CPU, PERF_SAMPLE_CPU, "-a or -C" },
	{ "misc", SCRIPT_MISC, 0, NULL },
	{ "time", SCRIPT_TIME, PERF_SAMPLE_TIME, NULL },
	{ "period", SCRIPT_PERIOD, 0, NULL },
	{ "event", SCRIPT_EVENT, 0, NULL },
	{ "trace", SCRIPT_TRACE, 0, NULL },
	{ "addr", SCRIPT_ADDRESS, PERF_SAMPLE_ADDR, "-d" },
	{ "data_src", SCRIPT_DATA_SOURCE, PERF_SAMPLE_DATA_SRC, "-d" },
	{ "weight", SCRIPT_WEIGHT, PERF_SAMPLE_WEIGHT_TYPE, "-W" },
	{ "ins_lat", SCRIPT_INSTRUCTION_LATENCY, PERF_SAMPLE_WEIGHT_STRUCT, "-W" },
	{ "cgroup", SCRIPT_CGROUP, PERF_SAMPLE_CGROUP, "--all-cgroups" },
	{ "ip", SCRIPT_IP, PERF_SAMPLE_IP, NULL },
	{ "sym", SCRIPT_SYMBOL, 0, NULL },
	{ "symoff", SCRIPT_SYMBOL_OFFSET, 0, NULL },
	{ "dso", SCRIPT_BINARY, 0, NULL },
	{ "dsoff", SCRIPT_BINARY_OFFSET, PERF_SAMPLE_IP, NULL },
	{ "srcline", SCRIPT_SOURCE_LINE, PERF_SAMPLE_IP, NULL },
	{ "srccode", SCRIPT_SOURCE_TEXT, PERF_SAMPLE_IP, NULL },
	{ "iregs", SCRIPT_INTERRUPT_REGISTERS, PERF_SAMPLE_REGS_INTR, "perf's --intr-regs" },
	{ "uregs", SCRIPT_REGISTERS, PERF_SAMPLE_REGS_USER, "--call-graph dwarf" },
	{ "brstack", SCRIPT_BRANCHES, PERF_SAMPLE_BRANCH_STACK, "-b" },
	{ "brstacksym", SCRIPT_BRANCH_SYMBOLS, PERF_SAMPLE_BRANCH_STACK, "-b" },
	{ "phys_addr", SCRIPT_PHYSICAL_ADDRESS, PERF_SAMPLE_PHYS_ADDR, "--phys-data" },
	{ "data_page_size", SCRIPT_DATA_PAGE_SIZE, PERF_SAMPLE_DATA_PAGE_SIZE, "--data-page-size" },
	{ "code_page_size", SCRIPT_CODE_PAGE_SIZE, PERF_SAMPLE_CODE_PAGE_SIZE, "--code-page-size" },
};

/* The rest of perf's. Each name is followed by a space. */
static const struct {
	const char *names, *advice;
} missing_fields[] = {
	{ "flags callindent synth ipc brcntr insn insnlen disasm ",
	  "pmukit decodes no hardware traces, so use perf for those" },
	{ "brstackinsn brstackinsnlen brstackdisasm ", "use brstacksym, and annotate" },
	{ "brstackoff ", "use brstack with --show-mmap-events" },
	{ "retire_lat bpf-output ", "-D shows each record's bytes" },
	{ "tod ", "record with -k realtime, and use time" },
	{ "metric ", "use pmukit stat -I" },
	{ "machine_pid vcpu ", "record inside the guest" },
};

static const char *advice_on_field(const char *word)
{
	array_for_each(missing, missing_fields)
		for (const char *name = missing->names; *name; name = strchr(name, ' ') + 1)
			if (strcspn(name, " ") == strlen(word) && skip_prefix(name, word))
				return missing->advice;
	return NULL;
}

/* One that is missing anyway can be removed. */
static struct pmukit_error *find_field(const char *word, bool is_removed, uint32_t *field)
{
	struct suggestions suggestions = { .typed = word };
	const char *advice = advice_on_field(word);

	*field = 0;
	if (advice)
		return is_removed ? NULL
		                  : error_new(PMUKIT_UNSUPPORTED,
		                              "perf's -F %s is not supported; %s", word, advice);
	array_for_each(known, names) {
		*field = known->field;
		if (name_equal(word, known->name))
			return NULL;
		suggestions_offer(&suggestions, known->name);
	}
	return suggestions_append(&suggestions,
	                          error_new(PMUKIT_INVALID, "-F has no field '%s'", word));
}

static struct pmukit_error *parse_change(char *list, struct field_change *change)
{
	bool has_sign = false, has_plain = false;

	for (char *word; (word = strtok_r(list, ", ", &list));) {
		bool is_signed = *word == '+' || *word == '-';
		uint32_t field;

		TRY(find_field(word + is_signed, *word == '-', &field));
		has_sign |= is_signed;
		has_plain |= !is_signed;
		change->added = *word == '-' ? change->added & ~field : change->added | field;
		change->removed = *word == '-' ? change->removed | field : change->removed & ~field;
	}
	if (has_sign && has_plain)
		return error_new(PMUKIT_INVALID,
		                 "-F takes a whole list, or +field and -field, but not both");
	change->replaces_defaults = !has_sign;
	return NULL;
}

static void apply_change(struct field_change *earlier, struct field_change change)
{
	if (change.replaces_defaults) {
		*earlier = change;
		return;
	}
	earlier->added = (earlier->added & ~change.removed) | change.added;
	earlier->removed = (earlier->removed & ~change.added) | change.removed;
}

struct pmukit_error *field_choice_parse(struct field_choice *choice, int type, const char *list)
{
	AUTO_FREE char *copy = strdup(list);
	struct field_change change = { 0 };

	TRY_ALLOC(copy);
	TRY(parse_change(copy, &change));
	if (type == EVERY_EVENT_TYPE && change.replaces_defaults && !change.added)
		return error_new(PMUKIT_INVALID, "-F needs at least one field");
	for (int i = 0; i <= PERF_TYPE_MAX; i++)
		if (type == EVERY_EVENT_TYPE || i == type)
			apply_change(&choice->types[i], change);
	return NULL;
}

static const struct field_change *change_for(const struct field_choice *choice,
                                             const struct perf_event_attr *attr)
{
	return &choice->types[MIN(attr->type, PERF_TYPE_MAX)];
}

static uint32_t default_fields(uint32_t type, bool shows_stack)
{
	if (type == PERF_TYPE_TRACEPOINT)
		return TASK_FIELDS | SCRIPT_TRACE | (shows_stack ? CODE_FIELDS : 0);
	return TASK_FIELDS | SCRIPT_PERIOD | CODE_FIELDS |
	       (type == PERF_TYPE_RAW ? MEMORY_FIELDS : 0);
}

uint32_t fields_of_event(const struct field_choice *choice, const struct perf_event_attr *attr,
                         bool shows_stack)
{
	const struct field_change *change = change_for(choice, attr);
	uint32_t fields = change->replaces_defaults ? 0 : default_fields(attr->type, shows_stack);

	fields = (fields | change->added) & ~change->removed;
	array_for_each(known, names)
		if (known->sampled_as && !(attr->sample_type & known->sampled_as))
			fields &= ~known->field;
	if (fields & SCRIPT_BINARY_OFFSET)
		fields |= SCRIPT_BINARY;
	return attr->type == PERF_TYPE_TRACEPOINT ? fields : fields & ~SCRIPT_TRACE;
}

struct pmukit_error *field_choice_check(const struct field_choice *choice,
                                        const struct recording_header *header)
{
	uint32_t wanted = 0, printed = 0;

	vector_for_each(event, &header->events) {
		wanted |= change_for(choice, &(*event)->attr)->added;
		printed |= fields_of_event(choice, &(*event)->attr, true);
	}
	array_for_each(known, names) {
		if (!known->sampled_as || !(wanted & ~printed & known->field))
			continue;

		struct pmukit_error *error =
			error_new(PMUKIT_INVALID, "the samples in %s have no '%s' field",
		                  header->path, known->name);

		return known->record_option
		               ? error_append(error, "; record with %s", known->record_option)
		               : error;
	}
	if (wanted & SCRIPT_SOURCE_LINE && !(printed & SCRIPT_IP))
		return error_new(PMUKIT_INVALID, "-F srcline needs ip as well");
	if (wanted & SCRIPT_SYMBOL_OFFSET && !(printed & SCRIPT_SYMBOL))
		return error_new(PMUKIT_INVALID, "-F symoff needs sym as well");
	return NULL;
}
