#include "machine/cpu_list.h"

#include "base/scan.h"

#define SET_WORDS (MAX_CPUS / 64)

static const char *skip_spaces(const char *cursor)
{
	while (ascii_is_space(*cursor))
		cursor++;
	return cursor;
}

static struct pmukit_error *unexpected(const char *string, const char *cursor, const char *wanted)
{
	return error_new(
		PMUKIT_INVALID,
		"bad CPU list '%.80s': expected %s at column %td (a list looks like 0-3,8)", string,
		wanted, cursor - string + 1);
}

static struct pmukit_error *read_cpu(const char *string, const char **cursor, int *cpu)
{
	*cursor = skip_spaces(*cursor);
	if (!ascii_is_digit(**cursor))
		return unexpected(string, *cursor, "a CPU number");
	for (*cpu = 0; ascii_is_digit(**cursor); ++*cursor) {
		*cpu = *cpu * 10 + (**cursor - '0');
		if (*cpu >= MAX_CPUS)
			return error_new(PMUKIT_LIMIT,
			                 "bad CPU list '%.80s': the highest CPU number is %d",
			                 string, MAX_CPUS - 1);
	}
	*cursor = skip_spaces(*cursor);
	return NULL;
}

static struct pmukit_error *read_range(const char *string, const char **cursor, uint64_t *set)
{
	int first = 0;

	TRY(read_cpu(string, cursor, &first));

	int last = first;

	if (**cursor == '-') {
		++*cursor;
		TRY(read_cpu(string, cursor, &last));
	}
	if (last < first)
		return error_new(PMUKIT_INVALID, "bad CPU list '%.80s': %d-%d runs backwards",
		                 string, first, last);
	for (int word = first / 64; word <= last / 64; word++)
		set[word] |= BITS(MAX(first - word * 64, 0), MIN(last - word * 64, 63));
	return NULL;
}

struct pmukit_error *cpu_list_parse(const char *string, struct arena *arena, struct cpu_list *list)
{
	uint64_t set[SET_WORDS] = { 0 };
	const char *cursor = skip_spaces(string);
	size_t count = 0;

	for (bool more = *cursor; more; cursor += more) {
		TRY(read_range(string, &cursor, set));
		more = *cursor == ',';
		if (!more && *cursor)
			return unexpected(string, cursor, "a comma");
	}
	array_for_each(word, set)
		count += *word ? __builtin_popcountll(*word) : 0;

	int *items = ARENA_NEW(arena, int, count);

	TRY_ALLOC(items);
	*list = (struct cpu_list){ items, count };
	for (int word = 0; word < SET_WORDS; word++)
		for (uint64_t bits = set[word]; bits; bits &= bits - 1)
			*items++ = word * 64 + __builtin_ctzll(bits);
	return NULL;
}

void cpu_list_format(const struct cpu_list *list, struct text *text)
{
	for (size_t first = 0, last = 0; first < list->count; first = ++last) {
		while (last + 1 < list->count && list->items[last + 1] == list->items[last] + 1)
			last++;
		text_printf(text, "%s%d", first ? "," : "", list->items[first]);
		if (last > first)
			text_printf(text, "-%d", list->items[last]);
	}
}

static int compare_cpus(const void *a, const void *b)
{
	return COMPARE(*(const int *)a, *(const int *)b);
}

const int *cpu_list_find(const struct cpu_list *list, int cpu)
{
	return list->count ? bsearch(&cpu, list->items, list->count, sizeof(cpu), compare_cpus)
	                   : NULL;
}

bool cpu_list_has(const struct cpu_list *list, int cpu)
{
	return cpu_list_find(list, cpu) != NULL;
}
