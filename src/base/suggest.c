#include "base/suggest.h"

#include "base/scan.h"
#include "base/text.h"
#include <string.h>

#define LONGEST_NAME 127

/* People confuse the separators in event names as easily as their case. */
static char fold(char c)
{
	return c == '-' || c == '.' || c == ':' ? '_' : ascii_lower(c);
}

/* Insertions, deletions, replacements and swaps of neighbours. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	size_t rows[3][LONGEST_NAME + 1] = { 0 };

	for (size_t i = 0; i <= a_length; i++) {
		size_t *row = rows[i % 3];
		const size_t *above = rows[(i + 2) % 3];
		const size_t *two_above = rows[(i + 1) % 3];

		for (size_t j = 0; j <= b_length; j++) {
			if (!i || !j) {
				row[j] = i + j;
				continue;
			}
			row[j] = MIN(above[j], row[j - 1]) + 1;
			row[j] = MIN(row[j], above[j - 1] + (fold(a[i - 1]) != fold(b[j - 1])));
			if (i > 1 && j > 1 && fold(a[i - 1]) == fold(b[j - 2]) &&
			    fold(a[i - 2]) == fold(b[j - 1]))
				row[j] = MIN(row[j], two_above[j - 2] + 1);
		}
	}
	return rows[a_length % 3][b_length];
}

void suggestions_offer(struct suggestions *suggestions, const char *name)
{
	size_t typed_length = strlen(suggestions->typed);
	size_t length = strlen(name);
	size_t near = 1 + typed_length / 4;

	if (typed_length > LONGEST_NAME || length > LONGEST_NAME)
		return;

	size_t distance = edit_distance(suggestions->typed, typed_length, name, length);

	/* A name cut short is near, however much of it is missing. */
	if (distance > near && typed_length >= 4 && strcasestr(name, suggestions->typed))
		distance = near;
	if (distance > near)
		return;
	for (size_t i = 0; i < suggestions->count; i++)
		if (name_equal(suggestions->names[i], name))
			return;

	size_t at = suggestions->count;

	for (; at && suggestions->distances[at - 1] > distance; at--) {
		if (at == MAX_SUGGESTIONS)
			continue;
		suggestions->names[at] = suggestions->names[at - 1];
		suggestions->distances[at] = suggestions->distances[at - 1];
	}
	if (at == MAX_SUGGESTIONS)
		return;
	suggestions->names[at] = name;
	suggestions->distances[at] = distance;
	suggestions->count = MIN(suggestions->count + 1, MAX_SUGGESTIONS);
}

struct pmukit_error *suggestions_append(const struct suggestions *suggestions,
                                        struct pmukit_error *error)
{
	AUTO_TEXT struct text names = { 0 };

	for (size_t i = 0; i < suggestions->count; i++) {
		text_separate(&names, i + 1 == suggestions->count ? " or " : ", ");
		text_add(&names, suggestions->names[i]);
	}
	return names.length ? error_append(error, "; did you mean %s?", names.data) : error;
}
