#include "symbol/jit_map.h"

#include "base/bisect.h"
#include "base/file.h"
#include "base/scan.h"
#include "symbol/named_file.h"
#include <string.h>

#define LARGEST_MAP (1 << 30)

/* From one start or end of a symbol to the next. */
struct jit_piece {
	uint64_t start;
	struct symbol *symbol;
	size_t next_free; /* Leads to the first piece from here on that has no symbol yet. */
};

void jit_map_free(struct jit_map *map)
{
	text_free(&map->text);
	vector_free(&map->symbols);
	vector_free(&map->pieces);
}

static bool take_number(char **line, uint64_t *value)
{
	const char *word = strsep(line, " \t");

	if (!*line)
		return false;
	*line += strspn(*line, " \t");
	return parse_hex(word, value);
}

static bool parse_line(char *line, struct symbol *symbol)
{
	if (!take_number(&line, &symbol->start) || !take_number(&line, &symbol->size))
		return false;
	symbol->size = MAX(symbol->size, 1);
	symbol->name = symbol->raw_name = line;
	return symbol->size <= UINT64_MAX - symbol->start;
}

static struct pmukit_error *parse_lines(struct jit_map *map)
{
	char *next = map->text.data, *end = next + map->text.length;

	next += byte_order_mark_length(next);
	for (size_t number = 1; next < end; number++) {
		char *line = next, *line_end = line + strcspn(line, "\r\n");
		struct symbol symbol;

		next = line_end + (skip_prefix(line_end, "\r\n") ? 2 : 1);
		*line_end = '\0';
		line = trim(line);
		if (!*line)
			continue;
		if (parse_line(line, &symbol))
			TRY(vector_push(&map->symbols, symbol));
		else if (!map->bad_lines++)
			map->first_bad_line = number;
	}
	return NULL;
}

static int compare_pieces(const void *a, const void *b)
{
	return COMPARE(((const struct jit_piece *)a)->start, ((const struct jit_piece *)b)->start);
}

static size_t count_up_to(const struct jit_map *map, uint64_t address)
{
	return vector_partition(piece, &map->pieces, piece->start <= address);
}

static size_t first_free(struct jit_piece *pieces, size_t index)
{
	while (pieces[index].next_free != index) {
		pieces[index].next_free = pieces[pieces[index].next_free].next_free;
		index = pieces[index].next_free;
	}
	return index;
}

/* The newest symbol takes its pieces first, so each piece is given away once. */
static struct pmukit_error *cut_into_pieces(struct jit_map *map)
{
	vector_for_each(symbol, &map->symbols) {
		TRY(vector_push(&map->pieces, (struct jit_piece){ .start = symbol->start }));
		TRY(vector_push(&map->pieces,
		                (struct jit_piece){ .start = symbol->start + symbol->size }));
	}
	vector_sort(&map->pieces, compare_pieces);

	struct jit_piece *pieces = map->pieces.items;

	for (size_t i = 0; i < map->pieces.count; i++)
		pieces[i].next_free = i;
	for (size_t i = map->symbols.count; pieces && i-- > 0;) {
		struct symbol *symbol = &map->symbols.items[i];

		for (size_t at = first_free(pieces, count_up_to(map, symbol->start) - 1);
		     pieces[at].start < symbol->start + symbol->size; at = first_free(pieces, at)) {
			pieces[at].symbol = symbol;
			pieces[at].next_free = at + 1;
		}
	}
	return NULL;
}

struct pmukit_error *jit_map_read(const char *path, struct jit_map *map)
{
	AUTO_CLOSE int fd = -1;
	struct stat status;

	TRY(named_file_open(path, &fd, &status));
	if (status.st_size > LARGEST_MAP)
		return error_new(PMUKIT_LIMIT, "%s is larger than the limit of %d MiB", path,
		                 LARGEST_MAP >> 20);
	TRY(named_file_check_holes(fd, &status, path));
	TRY(file_read(path, LARGEST_MAP, &map->text));
	if (map->text.length)
		TRY(parse_lines(map));
	return cut_into_pieces(map);
}

struct symbol *jit_map_find(const struct jit_map *map, uint64_t address)
{
	size_t count = count_up_to(map, address);

	return count ? map->pieces.items[count - 1].symbol : NULL;
}
