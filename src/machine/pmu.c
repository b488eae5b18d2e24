/* Looking things up in a PMU, and its bit fields. */
#include "machine/pmu.h"

#include "base/scan.h"
#include <fnmatch.h>
#include <string.h>

static const char *const word_names[CONFIG_WORDS] = { "config", "config1", "config2", "config3" };

const struct pmu_format *pmu_find_format(const struct pmu *pmu, const char *name)
{
	char initial = ascii_lower(*name);

	vector_for_each(format, &pmu->formats)
		if (ascii_lower(*format->name) == initial && name_equal(format->name, name))
			return format;
	return NULL;
}

static int compare_name_to_alias(const void *name, const void *alias)
{
	return name_compare(name, ((const struct pmu_alias *)alias)->name);
}

static int compare_aliases(const void *a, const void *b)
{
	return compare_name_to_alias(((const struct pmu_alias *)a)->name, b);
}

void pmu_sort_aliases(struct pmu *pmu)
{
	vector_sort(&pmu->aliases, compare_aliases);
}

const struct pmu_alias *pmu_find_alias(const struct pmu *pmu, const char *name)
{
	if (!pmu->aliases.count)
		return NULL;
	return bsearch(name, pmu->aliases.items, pmu->aliases.count, sizeof(struct pmu_alias),
	               compare_name_to_alias);
}

const char *pmu_capability(const struct pmu *pmu, const char *name)
{
	vector_for_each(capability, &pmu->capabilities)
		if (name_equal(capability->name, name))
			return capability->value;
	return NULL;
}

/* "_3", "3", HiSilicon's "3_1", or an address as in mrvl_ddr_pmu_87e1b0000000. */
static bool is_instance_suffix(const char *suffix)
{
	if (!suffix[strspn(suffix, "0123456789_")])
		return true;
	return *suffix == '_' && strlen(suffix) > 3 && strpbrk(suffix, "0123456789") &&
	       !suffix[1 + strspn(suffix + 1, "0123456789abcdef")];
}

static bool matches_without_numbers(const char *name, const char *pattern)
{
	for (;;) {
		size_t length = strcspn(pattern, ",");

		if (!length || strncasecmp(name, pattern, length) != 0)
			return false;
		name += length;
		/* imc_1 does not mean imc_10. */
		if (ascii_is_digit(name[-1]) && ascii_is_digit(*name))
			return false;
		if (!pattern[length])
			return is_instance_suffix(name);
		name += strspn(name, "0123456789_");
		pattern += length + 1;
	}
}

bool pmu_name_matches(const char *name, const char *pattern)
{
	const char *short_name = skip_prefix(name, "uncore_");

	if (strpbrk(pattern, "*?["))
		return fnmatch(pattern, name, FNM_CASEFOLD) == 0 ||
		       (short_name && fnmatch(pattern, short_name, FNM_CASEFOLD) == 0);
	return matches_without_numbers(name, pattern) ||
	       (short_name && matches_without_numbers(short_name, pattern));
}

static bool read_bit(const char **cursor, unsigned *bit)
{
	if (!ascii_is_digit(**cursor))
		return false;
	for (*bit = 0; ascii_is_digit(**cursor) && *bit < 64; ++*cursor)
		*bit = *bit * 10 + (**cursor - '0');
	return *bit < 64;
}

/* Reads "0-7,32-35". 0 if it is malformed. */
static uint64_t read_mask(const char *cursor)
{
	for (uint64_t mask = 0;; cursor++) {
		unsigned low, high;

		cursor += strspn(cursor, " ");
		if (!read_bit(&cursor, &low))
			return 0;
		high = low;
		if (*cursor == '-') {
			cursor++;
			if (!read_bit(&cursor, &high) || high < low)
				return 0;
		}
		mask |= BITS(low, high);
		if (*cursor != ',')
			return *cursor ? 0 : mask;
	}
}

struct pmukit_error *pmu_format_parse(const char *name, const char *layout,
                                      struct pmu_format *format)
{
	for (unsigned word = 0; word < CONFIG_WORDS; word++) {
		const char *rest = skip_prefix(layout, word_names[word]);
		uint64_t mask = rest && *rest == ':' ? read_mask(rest + 1) : 0;

		if (mask) {
			*format = (struct pmu_format){ name, word, mask };
			return NULL;
		}
	}
	return error_new(
		PMUKIT_INVALID,
		"the format '%s' has the layout '%.80s': expected config, config1, config2 or "
		"config3 and bits from 0 to 63, as in config:0-7,32-35",
		name, layout);
}

/* A mask's lowest unbroken run of bits. */
struct bit_run {
	unsigned low, high;
	uint64_t bits;
};

static inline struct bit_run lowest_run(uint64_t mask)
{
	/* Adding the lowest bit carries through the run and clears it. */
	uint64_t bits = mask & ~(mask + (mask & -mask));

	return (struct bit_run){ __builtin_ctzll(bits), 63 - __builtin_clzll(bits), bits };
}

void pmu_format_describe(const struct pmu_format *format, struct text *text)
{
	text_add(text, word_names[format->word]);
	for (uint64_t mask = format->mask; mask;) {
		struct bit_run run = lowest_run(mask);

		text_printf(text, "%c%u", mask == format->mask ? ':' : ',', run.low);
		if (run.high > run.low)
			text_printf(text, "-%u", run.high);
		mask ^= run.bits;
	}
}

bool pmu_format_put(const struct pmu_format *format, uint64_t value, uint64_t words[CONFIG_WORDS])
{
	uint64_t placed = 0;

	for (uint64_t mask = format->mask; mask;) {
		struct bit_run run = lowest_run(mask);

		placed |= (value << run.low) & run.bits;
		/* In two steps, because a run may be 64 bits wide. */
		value = value >> (run.high - run.low) >> 1;
		mask ^= run.bits;
	}
	if (value)
		return false;
	words[format->word] = (words[format->word] & ~format->mask) | placed;
	return true;
}

uint64_t pmu_format_get(const struct pmu_format *format, const uint64_t words[CONFIG_WORDS])
{
	uint64_t value = 0;
	unsigned filled = 0;

	for (uint64_t mask = format->mask; mask;) {
		struct bit_run run = lowest_run(mask);

		value |= (words[format->word] & run.bits) >> run.low << filled;
		filled += run.high - run.low + 1;
		mask ^= run.bits;
	}
	return value;
}
