#include "listing/listing.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

static const struct {
	const char *word;
	enum list_class class;
} class_words[] = {
	{ "hw", CLASS_HARDWARE },
	{ "hardware", CLASS_HARDWARE },
	{ "sw", CLASS_SOFTWARE },
	{ "software", CLASS_SOFTWARE },
	{ "cache", CLASS_CACHE },
	{ "hwcache", CLASS_CACHE },
	{ "pmu", CLASS_PMU },
	{ "tracepoint", CLASS_TRACEPOINT },
	{ "metric", CLASS_METRIC },
	{ "metrics", CLASS_METRIC },
	{ "metricgroup", CLASS_METRIC_GROUP },
	{ "metricgroups", CLASS_METRIC_GROUP },
};

static unsigned class_of(const char *word)
{
	array_for_each(known, class_words)
		if (!strcasecmp(known->word, word))
			return known->class;
	return 0;
}

struct pmukit_error *list_filter_set(struct list_filter *filter, char *const *words, bool metrics)
{
	for (char *const *word = words; *word; word++)
		metrics = metrics || (class_of(*word) & METRIC_CLASSES);
	for (; *words; words++) {
		/* Among metrics, "cache" is a word to search for. */
		unsigned class = class_of(*words) & (metrics ? METRIC_CLASSES : ~0U);

		filter->classes |= class;
		if (!class)
			TRY(vector_push(&filter->words, *words));
	}
	if (metrics && !filter->classes)
		filter->classes = CLASS_METRIC;
	return NULL;
}

static bool is_glob(const char *word)
{
	return strpbrk(word, "*?[") != NULL;
}

bool word_matches(const char *word, const char *string)
{
	if (is_glob(word))
		return fnmatch(word, string, FNM_CASEFOLD) == 0;
	return strcasestr(string, word) != NULL;
}

bool word_matches_prose(const char *word, const char *prose)
{
	/* 'l2*' asks for names that start so, not for sentences that happen to. */
	return (!is_glob(word) || *word == '*') && word_matches(word, prose);
}

static bool entry_has_word(const struct list_entry *entry, const char *word)
{
	if (word_matches(word, entry->name) || word_matches(word, entry->alias) ||
	    word_matches(word, entry->selector) || pmu_name_matches(entry->pmu, word))
		return true;
	return word_matches_prose(word, entry->description) ||
	       word_matches_prose(word, entry->long_description);
}

static int fold_topic(char character)
{
	return character == '-' || character == '_' ? ' ' : tolower((unsigned char)character);
}

/* Whole words only, so "io" is not in "translation"; hyphens count as spaces. */
static bool topic_matches(const char *topic, const char *wanted)
{
	if (is_glob(wanted))
		return word_matches(wanted, topic);
	for (const char *start = topic; *start; start++) {
		size_t length = 0;

		if (start > topic && fold_topic(start[-1]) != ' ')
			continue;
		while (wanted[length] && fold_topic(wanted[length]) == fold_topic(start[length]))
			length++;
		if (!wanted[length] && (!start[length] || fold_topic(start[length]) == ' '))
			return true;
	}
	return false;
}

bool list_filter_keeps(const struct list_filter *filter, const struct list_entry *entry)
{
	if (entry->deprecated && !filter->deprecated)
		return false;
	if (filter->topic && !topic_matches(entry->topic, filter->topic))
		return false;
	vector_for_each(word, &filter->words)
		if (!entry_has_word(entry, *word))
			return false;
	return true;
}
