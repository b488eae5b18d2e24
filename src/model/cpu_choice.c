#include "model/cpu_choice.h"
#include "base/scan.h"
#include "base/suggest.h"
#include "model/family.h"
#include <inttypes.h>
#include <string.h>

/* Older versions of perf write a POWER id with no 0x. */
#define PVR_DIGITS 8

/* IBM Z's folders are named after the counter facility, which nobody calls the machine. */
static const char *short_name(const char *name)
{
	const char *rest = skip_prefix(name, "cf_");

	return rest ? rest : name;
}

static bool is_called(const char *name, const char *typed)
{
	return name && (name_equal(name, typed) || name_equal(short_name(name), typed));
}

/* Adds the first character of the bracket expression at `at`, and returns its last bracket. */
static const char *add_first_of_set(const char *at, struct text *example)
{
	bool is_class = at[1] == '[';
	const char *end = is_class ? strstr(at, ":]") : at;

	end = end ? strchr(end + (is_class ? 2 : 1), ']') : NULL;
	if (!end)
		return at;
	text_add_char(example, (char)(is_class ? '0' : at[1]));
	return end;
}

/* Makes a short string that a mapfile's pattern matches, by taking the first of each choice. */
static const char *example_id(const char *pattern, struct arena *arena)
{
	AUTO_TEXT struct text example = { 0 };

	for (const char *at = pattern; *at; at++) {
		if (*at == '[') {
			at = add_first_of_set(at, &example);
		} else if (*at == '|') {
			at += strcspn(at, ")") - 1;
		} else if (*at == '{' && example.length) {
			char repeated = example.data[example.length - 1];

			for (int count = ascii_is_digit(at[1]) ? at[1] - '0' : 1; count > 1;
			     count--)
				text_add_char(&example, repeated);
			at += strcspn(at, "}") - 1;
		} else if (*at == '\\' && at[1]) {
			text_add_char(&example, *++at);
		} else if (!strchr("^$()+*?}", *at)) {
			text_add_char(&example, (char)(*at == '.' ? ',' : *at));
		}
	}
	return example.failed ? NULL : arena_string(arena, text_string(&example));
}

static size_t count_of(const char *string, char character)
{
	size_t count = 0;

	for (; *string; string++)
		count += *string == character;
	return count;
}

static struct pmukit_error *add_stepping(struct arena *arena, struct cpu_choice *choice)
{
	if (choice->arch == ARCH_X86 && count_of(choice->cpu_id, '-') == 2)
		TRY_ALLOC(choice->cpu_id = arena_printf(arena, "%s-0", choice->cpu_id));
	return NULL;
}

static struct pmukit_error *choose_id(const struct known_cpu *cpu, struct arena *arena,
                                      struct cpu_choice *choice)
{
	AUTO_VECTOR struct string_vector patterns = { 0 };

	if (cpu && cpu->name && cpu->cpu_id) {
		choice->cpu_id = cpu->cpu_id;
		return NULL;
	}
	if (choice->model)
		TRY(catalog_model_patterns(choice->model, &patterns));
	if (cpu && cpu->name)
		choice->cpu_id = example_id(cpu->pattern, arena);
	else
		choice->cpu_id = example_id(patterns.count ? patterns.items[0] : "", arena);
	TRY_ALLOC(choice->cpu_id);
	return add_stepping(arena, choice);
}

static char *recased(struct arena *arena, const char *string, bool upper)
{
	char *copy = arena_string(arena, string);

	for (char *at = copy; at && *at; at++) {
		if (ascii_is_letter(*at))
			*at = (char)(ascii_lower(*at) - (upper ? 'a' - 'A' : 0));
	}
	return copy;
}

static bool has_only(const char *string, const char *characters)
{
	return *string && !string[strspn(string, characters)];
}

/* Tells the architecture from the id's shape. Leaves it unknown if `typed` is no id. */
static struct pmukit_error *read_id(const char *typed, struct arena *arena,
                                    struct cpu_choice *choice)
{
	static const char *const x86_vendors[] = { "GenuineIntel", "AuthenticAMD", "HygonGenuine",
		                                   "CentaurHauls" };
	char *upper = recased(arena, typed, true);
	size_t hyphens = count_of(typed, '-');
	uint64_t number;

	TRY_ALLOC(upper);
	if (skip_prefix(upper, "IBM,")) {
		choice->arch = ARCH_S390;
		/* The authorisation mask, which follows the version, is in lower case. */
		for (char *at = strrchr(upper, '.'); at && *at; at++)
			*at = ascii_lower(*at);
		choice->cpu_id = upper;
	} else if ((skip_prefix(upper, "0X") || strlen(typed) == PVR_DIGITS) &&
	           parse_hex(typed, &number) && number >> 32 == 0) {
		/* An Arm id starts with its implementer, where a POWER id has zeros. */
		choice->arch = number >> 24 ? ARCH_ARM64 : ARCH_POWERPC;
		choice->cpu_id = arena_printf(arena, "0x%0*" PRIx64, number >> 24 ? 16 : 8, number);
	} else if (skip_prefix(upper, "0X") && hyphens == 2 &&
	           has_only(upper, "0123456789ABCDEFX-")) {
		choice->arch = ARCH_RISCV;
		choice->cpu_id = recased(arena, typed, false);
	} else if (hyphens == 2 || hyphens == 3) {
		char *numbers = strchr(upper, '-');

		*numbers++ = '\0';
		array_for_each(vendor, x86_vendors) {
			if (name_equal(*vendor, upper) && has_only(numbers, "0123456789ABCDEF-")) {
				choice->arch = ARCH_X86;
				choice->cpu_id = arena_printf(arena, "%s-%s", *vendor, numbers);
			}
		}
	}
	if (choice->arch == ARCH_UNKNOWN)
		return NULL;
	TRY_ALLOC(choice->cpu_id);
	return add_stepping(arena, choice);
}

static bool has_model(const struct catalog_model_vector *models, const char *name)
{
	vector_for_each(model, models) {
		if (name_equal(catalog_model_name(*model), name))
			return true;
	}
	return false;
}

static struct pmukit_error *unknown_cpu(const struct catalog_model_vector *models, const char *name)
{
	struct suggestions suggestions = { .typed = name };

	vector_for_each(model, models)
		suggestions_offer(&suggestions, short_name(catalog_model_name(*model)));
	for (EACH_WITH(vendor, cpu_vendors, cpus)) {
		for (EACH_WITH(cpu, vendor->cpus, cores[0])) {
			if (cpu->name && !has_model(models, cpu->name) &&
			    known_cpu_by_name(vendor->arch, cpu->name) == cpu)
				suggestions_offer(&suggestions, short_name(cpu->name));
		}
	}
	return suggestions_append(
		&suggestions,
		error_new(PMUKIT_NOT_FOUND,
	                  "unknown CPU '%s' ('pmukit list --cpus' shows the models)", name));
}

/* An import may reach the CPU through its mapfile alone, from a folder of another name. */
static struct pmukit_error *choose_model(struct catalog *catalog, const struct catalog_model *model,
                                         struct arena *arena, struct cpu_choice *choice)
{
	const char *name = catalog_model_name(model);
	const struct catalog_model *by_id;

	choice->model = model;
	choice->arch = catalog_model_arch(model);
	TRY(choose_id(known_cpu_by_name(choice->arch, name), arena, choice));
	TRY(catalog_model_for_cpu(catalog, choice->arch, choice->cpu_id, &by_id));
	if (by_id && name_equal(catalog_model_name(by_id), name))
		choice->model = by_id;
	return NULL;
}

struct pmukit_error *cpu_choose(struct catalog *catalog, const char *name, struct arena *arena,
                                struct cpu_choice *choice)
{
	AUTO_VECTOR struct catalog_model_vector models = { 0 };

	*choice = (struct cpu_choice){ 0 };
	if (catalog)
		TRY(catalog_models(catalog, &models));
	vector_for_each(model, &models) {
		if (is_called(catalog_model_name(*model), name))
			return choose_model(catalog, *model, arena, choice);
	}
	for (EACH_WITH(vendor, cpu_vendors, cpus)) {
		for (EACH_WITH(cpu, vendor->cpus, cores[0])) {
			if (is_called(cpu->name, name)) {
				choice->arch = vendor->arch;
				return choose_id(known_cpu_by_name(vendor->arch, cpu->name), arena,
				                 choice);
			}
		}
	}
	TRY(read_id(name, arena, choice));
	return choice->arch == ARCH_UNKNOWN ? unknown_cpu(&models, name) : NULL;
}
