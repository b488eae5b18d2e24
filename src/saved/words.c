/* The words that all three forms share. */
#include "saved/line.h"

#include "base/scan.h"
#include <string.h>

/* In `shape`, '#' stands for a number, which is -1 where the kernel does not know it. */
static bool has_shape(const char *word, const char *shape)
{
	for (; *shape; shape++) {
		if (*shape != '#') {
			if (ascii_lower(*word++) != *shape)
				return false;
			continue;
		}
		word += *word == '-';
		if (!ascii_is_digit(*word))
			return false;
		while (ascii_is_digit(*word))
			word++;
	}
	return !*word;
}

enum saved_split place_split(const char *word)
{
	static const struct {
		const char *shape;
		enum saved_split split;
	} places[] = {
		{ "cpu#", SAVED_BY_CPU },           { "s#-c#", SAVED_BY_CORE },
		{ "s#-d#-c#", SAVED_BY_CORE },      { "s#-d#-cls#", SAVED_BY_CLUSTER },
		{ "s#-d#-l#-id#", SAVED_BY_CACHE }, { "s#-d#", SAVED_BY_DIE },
		{ "s#", SAVED_BY_SOCKET },          { "n#", SAVED_BY_NODE },
	};
	const char *dash = strrchr(word, '-');

	array_for_each(place, places)
		if (has_shape(word, place->shape))
			return place->split;
	/* Not a date, and not 1e-05. */
	return dash && dash > word && has_shape(dash + 1, "#") &&
	                       word[strspn(word, "0123456789.,eE-")]
	               ? SAVED_BY_THREAD
	               : SAVED_WHOLE;
}

bool split_has_cpu_count(enum saved_split split)
{
	return split != SAVED_WHOLE && split != SAVED_BY_CPU && split != SAVED_BY_THREAD;
}

enum saved_status value_status(const char *text)
{
	if (*text != '<')
		return SAVED_COUNTED;
	return !strncasecmp(text, "<not counted>", strlen("<not counted>")) ? SAVED_NOT_COUNTED
	       : !strncasecmp(text, "<not supported>", strlen("<not supported>"))
	               ? SAVED_NOT_SUPPORTED
	               : SAVED_COUNTED;
}

bool looks_like_event(const char *word)
{
	static const char *const plain[] = { "cycles", "instructions", "branches", "faults",
		                             "cs",     "migrations",   "slots" };
	const char *mark = strpbrk(word, "-_./:");
	uint64_t code;

	array_for_each(name, plain)
		if (name_equal(word, *name))
			return true;
	if (*word == 'r' && strpbrk(word, "0123456789") && parse_hex(word + 1, &code))
		return true;
	return ascii_is_letter(*word) && mark &&
	       (ascii_is_letter(mark[1]) || ascii_is_digit(mark[1]));
}

const char *pmu_suffix(const char *event)
{
	return has_suffix(event, "]") ? strstr(event, " [") : NULL;
}

size_t event_name_length(const char *event)
{
	const char *suffix = pmu_suffix(event);
	size_t length = strlen(event);
	bool has_siblings =
		suffix && (ascii_is_digit(event[length - 2]) || skip_prefix(suffix, " [cpu_"));

	return suffix && !has_siblings ? (size_t)(suffix - event) : length;
}

bool is_count_unit(const char *word)
{
	return saved_unit_nanoseconds(word) != 0 || name_equal(word, "Joules") ||
	       name_equal(word, "MiB") || name_equal(word, "Bytes");
}

bool is_clock_name(const char *word)
{
	return !strncasecmp(word, "task-clock", strlen("task-clock")) ||
	       !strncasecmp(word, "cpu-clock", strlen("cpu-clock"));
}

double saved_unit_nanoseconds(const char *unit)
{
	static const struct {
		const char *name;
		double nanoseconds;
	} units[] = { { "ns", 1 },   { "nsec", 1 },   { "us", 1e3 }, { "usec", 1e3 },
		      { "ms", 1e6 }, { "msec", 1e6 }, { "sec", 1e9 } };

	array_for_each(known, units)
		if (name_equal(unit, known->name))
			return known->nanoseconds;
	return 0;
}
