/* Which CPUs a mapfile row covers, and which PMUs an event belongs on. */
#include "catalog/match.h"
#include "base/scan.h"
#include "catalog/regex_cost.h"
#include "machine/pmu.h"
#include <regex.h>
#include <stdio.h>
#include <string.h>

#define REGEX_SPECIALS "\\^$.[]|()?*+{}"
/* regexec() takes more than quadratic time in its text. Real ids have up to 40 bytes. */
#define MAX_ID_LENGTH 64
#define MIDR_VARIANT BITS(20, 23)
#define MIDR_REVISION BITS(0, 3)

static bool compile(regex_t *regex, const char *pattern)
{
	return regex_is_cheap(pattern) && regcomp(regex, pattern, REG_EXTENDED | REG_ICASE) == 0;
}

bool regex_is_valid(const char *pattern)
{
	regex_t regex;

	if (!compile(&regex, pattern))
		return false;
	regfree(&regex);
	return true;
}

/* Whether the plain characters that start the pattern, of which there are `*length`, start `text`.
 */
static bool plain_start_fits(const char *pattern, const char *text, size_t *length)
{
	*length = strcspn(pattern, REGEX_SPECIALS);
	if (*length && pattern[*length] && strchr("?*{", pattern[*length]))
		--*length;
	for (size_t i = 0; i < *length; i++)
		if (ascii_lower(pattern[i]) != ascii_lower(text[i]))
			return false;
	return true;
}

/*
 * Rules out most rows without regcomp(), by their plain start and the choice that follows it, as in
 * "GenuineIntel-6-(3D|47)". When in doubt it says yes.
 */
static bool could_match(const char *pattern, const char *text)
{
	size_t length;

	pattern += *pattern == '^';

	const char *group = pattern + strcspn(pattern, REGEX_SPECIALS);
	const char *group_end = *group == '(' ? group + 1 + strcspn(group + 1, "()\\") : group;

	if (strchr(group_end, '|'))
		return true;
	if (!plain_start_fits(pattern, text, &length))
		return false;
	if (*group != '(' || *group_end != ')' || strpbrk(group_end, "?*{"))
		return true;
	text += length;
	for (const char *choice = group; choice < group_end;
	     choice += strcspn(choice + 1, "|)") + 1)
		if (plain_start_fits(choice + 1, text, &length))
			return true;
	return false;
}

static bool matches_whole(const char *pattern, const char *text)
{
	regex_t regex;
	regmatch_t match;

	if (!strpbrk(pattern, REGEX_SPECIALS))
		return name_equal(pattern, text);
	if (strnlen(text, MAX_ID_LENGTH + 1) > MAX_ID_LENGTH || !could_match(pattern, text) ||
	    !compile(&regex, pattern))
		return false;

	bool matched = regexec(&regex, text, 1, &match, 0) == 0 && match.rm_so == 0 &&
	               text[match.rm_eo] == '\0';

	regfree(&regex);
	return matched;
}

/* The id is vendor-family-model-stepping, and most rows leave out the stepping. */
static bool x86_matches(const char *pattern, const char *cpu_id)
{
	char model[MAX_PATTERN_LENGTH + 1];
	unsigned hyphens = 0;
	size_t length = 0;

	while (cpu_id[length] && (cpu_id[length] != '-' || ++hyphens < 3))
		length++;
	snprintf(model, sizeof(model), "%.*s", (int)length, cpu_id);
	return matches_whole(pattern, model) || (cpu_id[length] && matches_whole(pattern, cpu_id));
}

/* The id is "IBM,2827,743,H43,1.3,000f", where 1.3 is the counter facility's version. */
static bool s390_matches(const char *pattern, const char *cpu_id)
{
	char type[MAX_PATTERN_LENGTH + 1], type_pattern[MAX_PATTERN_LENGTH + 1];
	const char *comma = strchr(cpu_id, ',');
	const char *type_start = comma ? comma + 1 : cpu_id;
	const char *after_maker = skip_prefix(pattern + (*pattern == '^'), "IBM");

	snprintf(type, sizeof(type), "%.*s", (int)strcspn(type_start, ","), type_start);
	if (matches_whole(pattern, cpu_id) || matches_whole(pattern, type))
		return true;
	if (!after_maker || !*after_maker)
		return false;
	after_maker++;

	size_t length = strcspn(after_maker, ".,$");
	bool row_has_only_type = !after_maker[length] || after_maker[length] == '$';

	snprintf(type_pattern, sizeof(type_pattern), "%.*s", (int)length, after_maker);
	return (row_has_only_type || !strchr(cpu_id, '.')) && matches_whole(type_pattern, type);
}

/* A row covers its own variant and revision of a part, and the later ones. */
static bool arm_matches(const char *pattern, const char *cpu_id)
{
	const uint64_t version = MIDR_VARIANT | MIDR_REVISION;
	uint64_t row, cpu;

	return parse_u64(pattern, &row) && parse_u64(cpu_id, &cpu) &&
	       (row & ~version) == (cpu & ~version) && (cpu & version) >= (row & version);
}

bool cpu_id_matches(enum arch arch, const char *pattern, const char *cpu_id)
{
	switch (arch) {
	case ARCH_X86:
		return x86_matches(pattern, cpu_id);
	case ARCH_S390:
		return s390_matches(pattern, cpu_id);
	case ARCH_ARM64:
		return arm_matches(pattern, cpu_id);
	default:
		return matches_whole(pattern, cpu_id);
	}
}

bool cpu_pattern_is_valid(enum arch arch, const char *pattern)
{
	uint64_t midr;

	return arch == ARCH_ARM64 ? parse_u64(pattern, &midr) : regex_is_valid(pattern);
}

bool catalog_event_is_on(const struct catalog_event *event, const char *pmu_name,
                         const char *identifier)
{
	if (!*event->pmu || !pmu_name_matches(pmu_name, event->pmu))
		return false;
	return !*event->compat || (identifier && matches_whole(event->compat, identifier));
}
