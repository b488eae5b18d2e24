#include "catalog/mapfile.h"
#include "base/scan.h"
#include "catalog/entry.h"
#include "catalog/match.h"
#include <fnmatch.h>
#include <string.h>

#define MAX_COLUMNS 16

enum column {
	COLUMN_PATTERN,
	COLUMN_PATH,
	COLUMN_TYPE,
	COLUMN_ROLE,
	COLUMN_COUNT
};

static const char *const column_titles[COLUMN_COUNT] = { "Family-model", "Filename", "EventType",
	                                                 "Core Role Name" };

struct cells {
	const char *items[MAX_COLUMNS];
	size_t filled;
};

/* Spreadsheets write semicolons or tabs in some locales. */
static char separator_of(const char *line)
{
	bool quoted = false;

	for (line += strspn(line, " "); *line; line++) {
		quoted ^= *line == '"';
		if (!quoted && strchr(",;\t", *line))
			return *line;
	}
	return ',';
}

/* In place. No cell of a mapfile holds a quote or a line end. */
static struct cells split_cells(char *line)
{
	struct cells cells = { 0 };
	char separator = separator_of(line);

	array_for_each(cell, cells.items) {
		char *start = line, *end = line;
		bool quoted = false;

		for (; *line && (quoted || *line != separator); line++) {
			if (*line == '"')
				quoted = !quoted;
			else
				*end++ = *line;
		}
		line += *line != '\0';
		*end = '\0';
		*cell = trim(start);
		cells.filled += **cell != '\0';
	}
	return cells;
}

/* Whether this is the header. If so, `places` follows its titles. */
static bool read_header(const struct cells *cells, size_t places[COLUMN_COUNT])
{
	bool is_header = name_equal(cells->items[1], "Version");

	for (size_t place = 0; place < MAX_COLUMNS; place++) {
		for (size_t column = 0; column < COLUMN_COUNT; column++) {
			if (name_equal(cells->items[place], column_titles[column])) {
				places[column] = place;
				is_header = true;
			}
		}
	}
	return is_header;
}

static struct pmukit_error *add_row(struct mapfile *mapfile, struct origin origin,
                                    const struct cells *cells, const size_t places[COLUMN_COUNT])
{
	struct mapfile_row row = {
		.origin = origin,
		.pattern = cells->items[places[COLUMN_PATTERN]],
		.path = cells->items[places[COLUMN_PATH]],
		.type = cells->items[places[COLUMN_TYPE]],
		.core_role = cells->items[places[COLUMN_ROLE]],
	};

	if (!*row.pattern || !*row.path)
		return error_new(PMUKIT_INVALID,
		                 "%s: line %zu: expected the columns Family-model,Version,Filename,"
		                 "EventType",
		                 origin.file, origin.number);
	if (mapfile->count == CATALOG_MAX_ROWS)
		return error_new(PMUKIT_LIMIT, "%s has more than the limit of %d rows", origin.file,
		                 CATALOG_MAX_ROWS);
	return vector_push(mapfile, row);
}

static char *next_line(char **rest)
{
	char *line = *rest;
	char *end = line + strcspn(line, "\r\n");

	*rest = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
	*end = '\0';
	return line;
}

struct pmukit_error *mapfile_read(struct tree *tree, const char *folder, struct mapfile *mapfile)
{
	AUTO_TEXT struct text contents = { 0 };
	AUTO_POINTER(pmukit_error_free) struct pmukit_error *fault = NULL;
	struct origin origin = { arena_printf(&tree->arena, "%s/" MAPFILE_NAME, folder), 0, "" };
	size_t places[COLUMN_COUNT] = { 0, 2, 3, 6 };
	bool header_seen = false;

	TRY_ALLOC(origin.file);
	TRY(tree_read_text(tree, origin.file, &contents));

	char *rest = arena_string(&tree->arena, text_string(&contents));

	TRY_ALLOC(rest);
	while (*rest) {
		struct cells cells = split_cells(next_line(&rest));

		origin.number++;
		if (!cells.filled || *cells.items[0] == '#')
			continue;
		if (!read_header(&cells, places)) {
			fault = fault ?: add_row(mapfile, origin, &cells, places);
		} else if (!header_seen && !mapfile->count) {
			/* Whatever stood above the header was a title. */
			pmukit_error_free(TAKE(fault));
			header_seen = true;
		}
	}
	return TAKE(fault);
}

struct pmukit_error *mapfile_check(const struct mapfile *mapfile, enum arch arch)
{
	vector_for_each(row, mapfile)
		if (!cpu_pattern_is_valid(arch, row->pattern))
			return error_new(PMUKIT_INVALID, "%s: line %zu: \"%.80s\" is not %s",
			                 row->origin.file, row->origin.number, row->pattern,
			                 arch == ARCH_ARM64
			                         ? "a MIDR such as 0x00000000410fd0c0"
			                         : "a valid regular expression within the limits "
			                           "(255 bytes, few and simple repeats, ^ and $ "
			                           "only at the ends)");
	return NULL;
}

enum arch mapfile_arch(const struct mapfile *mapfile)
{
	static const struct {
		const char *shape;
		enum arch arch;
	} shapes[] = {
		{ "*GenuineIntel*", ARCH_X86 }, { "*AuthenticAMD*", ARCH_X86 },
		{ "*IBM*", ARCH_S390 },         { "[1-9][0-9][0-9]*", ARCH_S390 },
		{ "0x*-0x*-0x*", ARCH_RISCV },  { "0x00000000*", ARCH_ARM64 },
		{ "0x00[3-9]*", ARCH_POWERPC },
	};

	array_for_each(known, shapes)
		if (mapfile->count &&
		    !fnmatch(known->shape, mapfile->items[0].pattern, FNM_CASEFOLD))
			return known->arch;
	return ARCH_UNKNOWN;
}
