/* IBM Z's id is "IBM,2827,743,H43,1.3,000f": maker, type, model, facility versions, authorisation.
 */
#include "machine/identity.h"
#include <string.h>

/* Every kernel writes "processor 0: version = FF,  identification = 0133E8,  machine = 2827". */
static const char *first_processor(const struct field_vector *cpuinfo)
{
	vector_for_each(field, cpuinfo)
		if (strcasestr(field->value, "machine ="))
			return field->value;
	return "";
}

static void add_words(struct text *text, const char *words, const char *separator)
{
	for (; *words; words += strspn(words, " \t")) {
		size_t length = strcspn(words, " \t");

		text_separate(text, separator);
		text_add_bytes(text, words, length);
		words += length;
	}
}

/* Reads the number after `label`, and returns what follows it. NULL if there is none. */
static const char *number_after(const char *string, const char *label, int base, unsigned *number)
{
	const char *start = string ? strcasestr(string, label) : NULL;
	char *end;

	if (!start)
		return NULL;
	start += strlen(label);
	*number = (unsigned)strtoul(start, &end, base);
	return end == start ? NULL : end;
}

/* "CPU-MF: Counter facility: version=1.3 authorization=000f" */
static void read_counter_facility(struct machine *machine)
{
	const char *cursor = machine_peek(machine, "/proc/service_levels");
	unsigned first, second, authorisation;

	cursor = number_after(cursor, "Counter facility: version=", 10, &first);
	cursor = number_after(cursor, ".", 10, &second);
	if (!number_after(cursor, "authorization=", 16, &authorisation))
		return;
	machine->identity.counter_facility.first_version = first;
	machine->identity.counter_facility.second_version = second;
	machine->identity.counter_facility.authorisation = authorisation;
}

static struct pmukit_error *find_hypervisor(struct machine *machine, const char *processor,
                                            const struct field_vector *sysinfo)
{
	/* Level 0 is the nearest of nested hypervisors. */
	const char *program = fields_find(sysinfo, "VM00 Control Program");

	if (program)
		TRY_ALLOC(machine->identity.hypervisor = arena_substring(&machine->arena, program,
		                                                         strcspn(program, " \t")));
	else if (strcasestr(processor, "version = FF"))
		machine->identity.hypervisor = "";
	return NULL;
}

struct pmukit_error *identify_s390(struct machine *machine, const struct field_vector *cpuinfo)
{
	AUTO_VECTOR struct field_vector sysinfo = { 0 };
	AUTO_TEXT struct text id = { 0 };
	struct cpu_identity *identity = &machine->identity;
	const char *processor = first_processor(cpuinfo);
	unsigned type;

	identity->flags = fields_text(cpuinfo, "features");
	read_counter_facility(machine);
	TRY(fields_read(machine, "/proc/sysinfo", NULL, &sysinfo));
	TRY(find_hypervisor(machine, processor, &sysinfo));
	if (!number_after(fields_text(&sysinfo, "Type"), "", 16, &type) &&
	    !number_after(processor, "machine =", 16, &type))
		return NULL;
	add_words(&id, fields_text(&sysinfo, "Manufacturer"), "");
	if (!id.length)
		text_add(&id, "IBM");
	TRY_ALLOC(identity->description = arena_printf(&machine->arena, "%s machine type %04X",
	                                               text_string(&id), type));
	text_printf(&id, ",%04X", type);
	add_words(&id, fields_text(&sysinfo, "Model"), ",");
	if (identity->counter_facility.first_version)
		text_printf(&id, ",%u.%u,%04x", identity->counter_facility.first_version,
		            identity->counter_facility.second_version,
		            identity->counter_facility.authorisation);
	TRY(text_check(&id));
	return identity_set_id(machine, arena_string(&machine->arena, id.data));
}
