/* uprobe:BINARY:FUNCTION, which record/uprobes.h turns into a tracepoint before a list is parsed.
 */
#pragma once

#include "base/scan.h"
#include "base/vector.h"
#include <string.h>

#define UPROBE_PREFIX "uprobe:"

/* Without a path or a second colon, it is a tracepoint of a system called uprobe. */
static inline bool starts_uprobe(const char *text)
{
	const char *rest = skip_prefix(text, UPROBE_PREFIX);

	return rest && strcspn(rest, ":/") < strcspn(rest, ",}");
}

static inline bool lists_mention_uprobes(const struct string_vector *event_lists)
{
	vector_for_each(list, event_lists)
		if (strstr(*list, UPROBE_PREFIX))
			return true;
	return false;
}
