#include "base/file.h"
#include "machine/tracefs.h"
#include "record/describe.h"
#include <string.h>

#define TRACING_MAGIC "\027\010\104tracing"
#define TRACING_VERSION "0.6"
#define TRACEFS_FILE_LIMIT ((size_t)16 * 1024 * 1024)

struct pmukit_error *read_tracefs(const char *name, struct text *contents)
{
	static const char *const mounts[] = { "/sys/kernel/tracing", "/sys/kernel/debug/tracing" };
	AUTO_POINTER(pmukit_error_free) struct pmukit_error *first_error = NULL;

	array_for_each(mount, mounts) {
		AUTO_TEXT struct text path = { 0 };

		text_printf(&path, "%s/%s", *mount, name);

		struct pmukit_error *error =
			file_read(text_string(&path), TRACEFS_FILE_LIMIT, contents);

		if (!error)
			return NULL;
		if (first_error)
			pmukit_error_free(error);
		else
			first_error = error;
	}
	return TAKE(first_error);
}

static struct pmukit_error *put_file(struct text *bytes, const char *name)
{
	AUTO_TEXT struct text contents = { 0 };

	TRY(read_tracefs(name, &contents));
	put_u64(bytes, contents.length);
	text_add_bytes(bytes, text_string(&contents), contents.length);
	return NULL;
}

/* Tries the event's name first, since a search of every tracepoint is slow. */
static struct pmukit_error *find_tracepoint(struct machine *machine, const struct event *event,
                                            struct tracepoint *tracepoint)
{
	AUTO_VECTOR struct tracepoint_vector found = { 0 };
	AUTO_FREE char *copy = strdup(event->name);
	char *rest = copy;

	TRY_ALLOC(copy);

	const char *system = strsep(&rest, ":"), *name = strsep(&rest, ":/");

	if (name)
		TRY(tracefs_find(machine, system, name, &found));
	if (found.count != 1 || found.items[0].id != event->attr.config)
		TRY(tracefs_find(machine, "*", "*", &found));
	vector_for_each(candidate, &found) {
		if (candidate->id == event->attr.config) {
			*tracepoint = *candidate;
			return NULL;
		}
	}
	return error_new(PMUKIT_NOT_FOUND, "tracefs does not describe %s", event->name);
}

/* The format lets a system come more than once, so each tracepoint gets an entry of its own. */
static struct pmukit_error *put_tracepoint(struct text *bytes, struct machine *machine,
                                           const struct event *event)
{
	AUTO_TEXT struct text name = { 0 };
	struct tracepoint tracepoint;

	TRY(find_tracepoint(machine, event, &tracepoint));
	text_printf(&name, "events/%s/%s/format", tracepoint.system, tracepoint.name);
	put_padded(bytes, tracepoint.system, 1);
	put_u32(bytes, 1);
	return put_file(bytes, text_string(&name));
}

/* The kernel's constant strings, which some tracepoints give by address. Only root may read them.
 */
static void put_printk_formats(struct text *bytes)
{
	AUTO_TEXT struct text contents = { 0 };

	pmukit_error_free(read_tracefs("printk_formats", &contents));
	put_u32(bytes, contents.length);
	text_add_bytes(bytes, text_string(&contents), contents.length);
}

struct pmukit_error *describe_tracepoints(struct writer *writer, struct machine *machine,
                                          const struct event_list *list)
{
	uint32_t count = 0;

	vector_for_each(event, &list->events)
		count += event->attr.type == PERF_TYPE_TRACEPOINT;
	if (!count)
		return NULL;

	struct text *bytes = writer_feature(writer, FEATURE_TRACING_DATA);

	put_padded(bytes, TRACING_MAGIC TRACING_VERSION, 1);
	text_add_char(bytes, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
	text_add_char(bytes, sizeof(long));
	put_u32(bytes, getpagesize());
	put_padded(bytes, "header_page", 1);
	TRY(put_file(bytes, "events/header_page"));
	put_padded(bytes, "header_event", 1);
	TRY(put_file(bytes, "events/header_event"));
	put_u32(bytes, 0); /* The tracer's own events. */
	put_u32(bytes, count);
	vector_for_each(event, &list->events)
		if (event->attr.type == PERF_TYPE_TRACEPOINT)
			TRY(put_tracepoint(bytes, machine, event));
	put_u32(bytes, 0); /* Kernel symbols. */
	put_printk_formats(bytes);
	put_u64(bytes, 0); /* Names of processes. */
	return NULL;
}
