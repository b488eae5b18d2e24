#include "machine/fields.h"

#include "base/file.h"
#include "machine/state.h"
#include <errno.h>
#include <stdio.h>
#include <string.h>

#define FILE_LIMIT (16 << 20)
/* The longest real line, x86's flags, is about 2 KB. */
#define LINE_LIMIT 16384

/* Leaves `stream` NULL if there is no such file. */
static struct pmukit_error *open_stream(const char *path, FILE **stream)
{
	AUTO_CLOSE int fd = -1;
	struct pmukit_error *error = file_open_regular(path, &fd);

	if (error)
		return ignore_missing_file(error);
	TRY_ALLOC(*stream = fdopen(fd, "r"));
	fd = -1; // NOLINT(clang-analyzer-deadcode.DeadStores): the stream closes it now.
	return NULL;
}

static struct pmukit_error *add_field(struct arena *arena, const char *line,
                                      struct field_vector *fields)
{
	char *value = arena_string(arena, line + byte_order_mark_length(line));

	TRY_ALLOC(value);

	char *key = strsep(&value, ":");

	return vector_push(fields, (struct field){ trim(key), trim(value) });
}

struct pmukit_error *fields_read(struct machine *machine, const char *path,
                                 bool (*is_last)(const struct field *field),
                                 struct field_vector *fields)
{
	AUTO_POINTER(fclose) FILE *stream = NULL;
	char line[LINE_LIMIT];
	size_t size = 0;

	if (!machine->root)
		return NULL;
	TRY_ALLOC(path = arena_printf(&machine->arena, "%s%s", machine->root, path));
	TRY(open_stream(path, &stream));
	if (!stream)
		return NULL;
	/* stdio reads /proc a kilobyte at a time, and the kernel makes only what is read. */
	while (fgets(line, sizeof(line), stream)) {
		/* Files in /proc do not know their size, and NUL bytes hide a line's. */
		size += strchr(line, '\n') ? strlen(line) : sizeof(line);
		if (size > FILE_LIMIT)
			return error_new(PMUKIT_LIMIT, "%s is larger than the limit of %d bytes",
			                 path, FILE_LIMIT);
		if (!strchr(line, ':'))
			continue;
		TRY(add_field(&machine->arena, line, fields));
		if (is_last && is_last(vector_last(fields)))
			break;
	}
	return ferror(stream) ? error_system(errno, "cannot read %s", path) : NULL;
}

const char *fields_find(const struct field_vector *fields, const char *key)
{
	vector_for_each(field, fields)
		if (name_equal(field->key, key))
			return field->value;
	return NULL;
}

const char *fields_text(const struct field_vector *fields, const char *key)
{
	const char *value = fields_find(fields, key);

	return value ? value : "";
}

bool fields_number(const struct field_vector *fields, const char *key, uint64_t *number)
{
	return parse_u64(fields_text(fields, key), number);
}
