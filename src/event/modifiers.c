#include "event/modifiers.h"

#include <string.h>

#define MAX_PRECISE 3

/* The first of u, k and h excludes the other levels; each later one adds its own back. */
static void choose_privilege(struct event *event)
{
	if (!event->flags.privilege_given)
		event->attr.exclude_user = event->attr.exclude_kernel = event->attr.exclude_hv = 1;
	event->flags.privilege_given = true;
}

static void choose_host_or_guest(struct event *event)
{
	if (!event->flags.host_guest_given)
		event->attr.exclude_host = event->attr.exclude_guest = 1;
	event->flags.host_guest_given = true;
}

static struct pmukit_error *apply_letter(char letter, struct event *event)
{
	struct perf_event_attr *attr = &event->attr;

	if (strchr("ukh", letter))
		choose_privilege(event);
	if (strchr("GH", letter))
		choose_host_or_guest(event);
	switch (letter) {
	case 'u':
		attr->exclude_user = 0;
		return NULL;
	case 'k':
		attr->exclude_kernel = 0;
		return NULL;
	case 'h':
		attr->exclude_hv = 0;
		return NULL;
	case 'G':
		attr->exclude_guest = 0;
		return NULL;
	case 'H':
		attr->exclude_host = 0;
		return NULL;
	case 'I':
		attr->exclude_idle = 1;
		return NULL;
	case 'D':
		attr->pinned = 1;
		return NULL;
	case 'e':
		attr->exclusive = 1;
		return NULL;
	case 'p':
		if (attr->precise_ip == MAX_PRECISE)
			return error_new(PMUKIT_INVALID, "the highest precise level is ppp");
		attr->precise_ip++;
		return NULL;
	case 'P':
		event->flags.max_precise = true;
		return NULL;
	case 'S':
		event->flags.sample_read = true;
		return NULL;
	case 'W':
		event->flags.weak_group = true;
		return NULL;
	case 'b':
		/* perf's way to share counters through BPF. The counts are the same without it. */
		return NULL;
	case 'R':
		return error_new(PMUKIT_UNSUPPORTED,
		                 "pmukit does not measure retirement latency (modifier R)");
	default:
		return error_new(PMUKIT_INVALID,
		                 "unknown modifier '%c'; the modifiers are u k h I G H p P S D W e",
		                 letter);
	}
}

struct pmukit_error *modifiers_apply(const struct scanner *scanner, const struct token *modifiers,
                                     struct event *event)
{
	for (const char *letter = modifiers->word; letter && *letter; letter++) {
		struct pmukit_error *error = apply_letter(*letter, event);

		if (error)
			return point_at(scanner, modifiers->place + (letter - modifiers->word),
			                error);
	}
	return NULL;
}

void modifiers_describe(const struct perf_event_attr *attr, struct text *letters)
{
	bool by_level = attr->exclude_user || attr->exclude_kernel || attr->exclude_hv;

	text_printf(letters, "%s%s%s", by_level && !attr->exclude_user ? "u" : "",
	            by_level && !attr->exclude_kernel ? "k" : "",
	            by_level && !attr->exclude_hv ? "h" : "");
	text_printf(letters, "%.*s%s%s%s%s%s", (int)attr->precise_ip, "ppp",
	            attr->exclude_host && !attr->exclude_guest ? "G" : "",
	            attr->exclude_guest && !attr->exclude_host ? "H" : "",
	            attr->exclude_idle ? "I" : "", attr->pinned ? "D" : "",
	            attr->exclusive ? "e" : "");
}
