#include "base/suggest.h"

#include "base/scan.h"
#include "base/text.h"
#include <string.h>

#define LONGEST_NAME 127

/* People confuse the separators in event names as easily as their case. */
static const char *fold(const char *name, char folded[LONGEST_NAME])
{
	for (char *at = folded; *name; name++)
		*at++ = *name == '-' || *name == '.' || *name == ':' ? '_' : ascii_lower(*name);
	return folded;
}

/* Insertions, deletions, replacements and swaps of neighbours; or any number above `most`. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length,
                            size_t most)
{
	uint8_t rows[3][LONGEST_NAME + 1];

	if (MAX(a_length, b_length) - MIN(a_length, b_length) > most)
		return most + 1;
	for (size_t j = 0; j <= b_length; j++)
		rows[0][j] = (uint8_t)j;
	for (size_t i = 1; i <= a_length; i++) {
		uint8_t *row = rows[i % 3];
		const uint8_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
		size_t least = row[0] = (uint8_t)i;

		for (size_t j = 1; j <= b_length; j++) {
			int edits = MIN(above[j], row[j - 1]) + 1;

			edits = MIN(edits, above[j - 1] + (a[i - 1] != b[j - 1]));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				edits = MIN(edits, two_above[j - 2] + 1);
			row[j] = (uint8_t)edits;
			least = MIN(least, row[j]);
		}
		/* No later row has a smaller number, and most names are far off from the start. */
		if (least > most)
			return least;
	}
	return rows[a_length % 3][b_length];
}

void suggestions_offer(struct suggestions *suggestions, const char *name)
{
	char folded_typed[LONGEST_NAME] = "", folded[LONGEST_NAME] = "";
	size_t typed_length = strnlen(suggestions->typed, LONGEST_NAME + 1);
	size_t length = strnlen(name, LONGEST_NAME + 1);
	size_t near = 1 + typed_length / 4;

	if (typed_length > LONGEST_NAME || length > LONGEST_NAME)
		return;

	size_t distance = edit_distance(fold(suggestions->typed, folded_typed), typed_length,
	                                fold(name, folded), length, near);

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
