/*
 * The -j form. A JSON library refuses what perf really prints: 100,00 under a decimal comma, nan,
 * and objects that lack a comma or their closing brace. So members are picked out one by one.
 */
#include "saved/line.h"

#include "base/json_object.h"
#include "base/scan.h"
#include "saved/number.h"
#include <string.h>

/* Decodes the string that opens at `*at` in place, and steps past it. NULL if it does not end. */
static char *take_string(char **at)
{
	char *open = *at, *close = open + 1;

	while (*close && *close != '"')
		close += 1 + (*close == '\\' && close[1]);
	if (!*close)
		return NULL;
	*at = close + 1;
	if (memchr(open, '\\', close - open)) {
		char after = close[1];

		close[1] = 0;

		AUTO_POINTER(json_object_put) struct json_object *string = json_tokener_parse(open);
		size_t length = json_object_get_string_len(string);

		close[1] = after;
		if (string && length < (size_t)(close - open))
			memcpy(open + 1, json_object_get_string(string), length + 1);
	}
	*close = 0;
	return open + 1;
}

/* Moves a number back over the colon before it, to make room for its end. */
static char *take_number(char **at)
{
	size_t length = number_length(*at);
	char *number = memmove(*at - 1, *at, length);

	number[length] = 0;
	*at += length;
	return number;
}

static bool is_key(const char *key, const char *known)
{
	return ascii_lower(*key) == *known && name_equal(key, known);
}

static void set_member(struct line *line, const char *key, const char *value)
{
	static const char *const places[] = {
		[SAVED_BY_CPU] = "cpu",         [SAVED_BY_CORE] = "core",
		[SAVED_BY_CLUSTER] = "cluster", [SAVED_BY_CACHE] = "cache",
		[SAVED_BY_DIE] = "die",         [SAVED_BY_SOCKET] = "socket",
		[SAVED_BY_NODE] = "node",       [SAVED_BY_THREAD] = "thread",
	};
	const struct {
		const char *key;
		const char **field;
	} members[] = {
		{ "counter-value", &line->value }, { "unit", &line->unit },
		{ "event", &line->event },         { "cgroup", &line->cgroup },
		{ "variance", &line->spread },     { "pcnt-running", &line->coverage },
		{ "interval", &line->time },       { "status", &line->status },
	};

	array_for_each(member, members)
		if (is_key(key, member->key))
			*member->field = *value ? value : NULL;
	for (size_t split = SAVED_BY_CPU; split < ARRAY_SIZE(places); split++) {
		if (is_key(key, places[split])) {
			line->split = split;
			line->place = value;
		}
	}
}

void json_line_parse(char *text, struct line *line)
{
	char *at = strchr(text, '{') ?: text;
	size_t values = 0;

	*line = (struct line){ .kind = LINE_DAMAGED, .form = FORM_JSON, .is_certain = true };
	while ((at = strchr(at, '"'))) {
		char *key = take_string(&at), *value;

		if (!key)
			break;
		at += strspn(at, " \t\n");
		if (*at != ':')
			continue;
		at += 1 + strspn(at + 1, " \t\n");
		value = *at == '"' ? take_string(&at) : take_number(&at);
		if (!value)
			break;
		values += is_key(key, "counter-value");
		set_member(line, key, trim(value));
	}
	if (values == 1 && line->value && line->event)
		line->kind = LINE_COUNT;
}
