/*
 * regcomp() copies whatever is repeated, and whatever can follow an anchor; and loops that can
 * match nothing make it walk the same paths again and again.
 */
#include "catalog/regex_cost.h"
#include "base/scan.h"
#include <string.h>

#define MAX_REGEX_SIZE 256 /* With its counted repeats written out. */
#define MAX_REGEX_REPEATS 8

struct piece {
	size_t size;
	bool may_be_empty;
	bool has_repeat;
};

struct walk {
	const char *start, *at;
	unsigned repeats;
	bool is_costly;
};

static const char *end_of_set(const char *at)
{
	at += *at == '^';
	at += *at == ']';
	while (*at && *at != ']') {
		const char closing[] = { at[1], ']', '\0' };
		const char *class_end = *at == '[' && at[1] && strchr(":.=", at[1])
		                                ? strstr(at + 2, closing)
		                                : NULL;

		at = class_end ? class_end + 2 : at + 1;
	}
	return at + (*at != '\0');
}

static struct piece walk_choices(struct walk *walk);

static struct piece walk_atom(struct walk *walk)
{
	struct piece piece = { .size = 1 };
	char first = *walk->at++;

	if (first == '(') {
		piece = walk_choices(walk);
		walk->at += *walk->at == ')';
	} else if (first == '[') {
		walk->at = end_of_set(walk->at);
	} else if (first == '\\' && *walk->at) {
		/* The other escapes are back-references and anchors. */
		walk->is_costly |= !strchr("\\^$.[]|()?*+{},-_/", *walk->at++);
	} else if (first == '^' || first == '$') {
		walk->is_costly |= first == '^' ? walk->at != walk->start + 1 : *walk->at != '\0';
	}
	return piece;
}

static size_t walk_number(struct walk *walk)
{
	size_t number = 0;

	for (; ascii_is_digit(*walk->at); walk->at++)
		number = MIN(number * 10 + (*walk->at - '0'), MAX_REGEX_SIZE + 1);
	return number;
}

static void walk_repeat(struct walk *walk, struct piece *piece)
{
	char sign = *walk->at++;
	size_t least = sign == '+', copies = least + 1;

	if (sign == '{') {
		least = walk_number(walk);
		walk->at += *walk->at == ',';

		size_t most = walk_number(walk);

		copies = MAX(least, most) + 1;
		walk->is_costly |= *walk->at != '}';
		walk->at += *walk->at == '}';
	}
	walk->is_costly |= ++walk->repeats > MAX_REGEX_REPEATS || piece->may_be_empty ||
	                   (piece->has_repeat && sign != '?');
	*piece = (struct piece){ piece->size * copies, !least, true };
}

static struct piece walk_choices(struct walk *walk)
{
	struct piece all = { 0 };

	for (;; walk->at++) {
		bool may_be_empty = true;

		while (!walk->is_costly && !strchr("|)", *walk->at)) {
			struct piece piece = walk_atom(walk);

			while (!walk->is_costly && *walk->at && strchr("*+?{", *walk->at))
				walk_repeat(walk, &piece);
			all.size += piece.size;
			all.has_repeat |= piece.has_repeat;
			may_be_empty &= piece.may_be_empty;
			walk->is_costly |= all.size > MAX_REGEX_SIZE;
		}
		/* A choice that may be empty forks the paths as a ? does. */
		walk->is_costly |= may_be_empty && ++walk->repeats > MAX_REGEX_REPEATS;
		all.may_be_empty |= may_be_empty;
		if (walk->is_costly || *walk->at != '|')
			return all;
	}
}

bool regex_is_cheap(const char *pattern)
{
	struct walk walk = { .start = pattern, .at = pattern };

	if (strnlen(pattern, MAX_PATTERN_LENGTH + 1) > MAX_PATTERN_LENGTH)
		return false;
	walk_choices(&walk);
	return !walk.is_costly && !*walk.at;
}
