#include "symbol/jit_map.h"

#include "base/scan.h"
#include "base/text.h"
#include "symbol/named_file.h"
#include <errno.h>

#define LARGEST_MAP (1 << 30)
#define CHUNK_SIZE (64 << 10)
/* Runtimes repeat lines. An address that has more than these is taken for one that was reused. */
#define MOST_REPEATS 64

/* It lies in the arena with no padding, since there may be millions. */
struct __attribute__((packed)) jit_map_entry {
	uint64_t start;
	uint32_t size;
	char name[];
};

void jit_map_free(struct jit_map *map)
{
	span_history_free(&map->history);
	vector_free(&map->entries);
	intern_table_free(&map->hit_numbers);
	vector_free(&map->hit_symbols);
	arena_free(&map->arena);
}

/* Over 15 if it is no digit. A table, since a branch between digits and letters cannot be
 * predicted. */
static unsigned digit_value(char c)
{
	static const uint8_t plus_one[256] = {
		['0'] = 1, 2,  3,  4,  5,  6,          7,  8,  9,  10, ['A'] = 11,
		12,        13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16
	};

	return plus_one[(unsigned char)c] - 1U;
}

/* Also takes the blanks that must follow it. */
static bool take_number(char **line, uint64_t *value)
{
	char *digits = *line + ((*line)[0] == '0' && ascii_lower((*line)[1]) == 'x' ? 2 : 0);
	char *at = digits;
	uint64_t sum = 0;

	for (unsigned digit; (digit = digit_value(*at)) < 16 && !(sum >> 60); at++)
		sum = sum << 4 | digit;
	if (at == digits || (*at != ' ' && *at != '\t'))
		return false;
	while (*at == ' ' || *at == '\t')
		at++;
	*line = at;
	*value = sum;
	return true;
}

/* The entry's head is built in place before the name, so there must be room before the line. */
static struct pmukit_error *add_line(struct jit_map *map, char *line, char *end)
{
	uint64_t start, size;

	map->lines++;
	while (end > line && ascii_is_space(end[-1]))
		end--;
	*end = '\0';
	while (ascii_is_space(*line))
		line++;
	if (line == end)
		return NULL;
	if (!take_number(&line, &start) || !take_number(&line, &size) || size > UINT32_MAX ||
	    MAX(size, 1) > UINT64_MAX - start) {
		if (!map->bad_lines++)
			map->first_bad_line = map->lines;
		return NULL;
	}

	struct numbered_span span = { start, MAX(size, 1), map->entries.count };
	struct jit_map_entry *entry = (void *)(line - sizeof(*entry));

	entry->start = span.start;
	entry->size = span.size;
	TRY_ALLOC(entry = (void *)arena_substring(&map->arena, (char *)entry, end - (char *)entry));
	TRY(vector_push(&map->entries, entry));
	return span_history_add(&map->history, span);
}

/* Takes the whole lines between `*next` and `end`, where a NUL stands. */
static struct pmukit_error *add_lines(struct jit_map *map, char **next, const char *end,
                                      bool is_last)
{
	bool has_returns = memchr(*next, '\r', end - *next);

	while (*next < end) {
		char *line = *next;
		char *line_end = has_returns ? line + strcspn(line, "\r\n") : strchrnul(line, '\n');

		if (!is_last && line_end + (*line_end == '\r') == end)
			break;
		*next = line_end + (line_end < end) + (line_end[0] == '\r' && line_end[1] == '\n');
		TRY(add_line(map, line, line_end));
	}
	return NULL;
}

static struct pmukit_error *read_lines(struct jit_map *map, int fd, const char *path,
                                       uint64_t file_size, bool still_grows)
{
	AUTO_TEXT struct text buffer = { 0 };

	for (size_t wanted = CHUNK_SIZE; map->bytes_read < file_size;) {
		if (!text_reserve(&buffer, sizeof(struct jit_map_entry) + wanted))
			return error_no_memory();

		char *first = buffer.data + sizeof(struct jit_map_entry), *next = first;
		ssize_t length = pread(fd, first, MIN(wanted, file_size - map->bytes_read),
		                       (off_t)map->bytes_read);

		if (length < 0)
			return error_system(errno, "cannot read %s", path);

		bool is_last = (size_t)length < wanted;

		first[length] = '\0';
		next += map->bytes_read ? 0 : byte_order_mark_length(first);
		TRY(add_lines(map, &next, first + length, is_last && !still_grows));
		map->bytes_read += next - first;
		if (is_last)
			break;
		wanted *= next == first ? 2 : 1;
	}
	return NULL;
}

struct pmukit_error *jit_map_read(const char *path, bool still_grows, struct jit_map *map)
{
	AUTO_CLOSE int fd = -1;
	struct stat status;

	TRY(named_file_open(path, &fd, &status));
	if (status.st_size > LARGEST_MAP)
		return error_new(PMUKIT_LIMIT, "%s is larger than the limit of %d MiB", path,
		                 LARGEST_MAP >> 20);
	TRY(named_file_check_holes(fd, &status, path));
	return read_lines(map, fd, path, status.st_size, still_grows);
}

static bool has_other_name(const struct jit_map *map, uint64_t address, uint32_t number)
{
	const char *name = map->entries.items[number]->name;

	for (int i = 0; i < MOST_REPEATS; i++) {
		number = span_history_find(&map->history, address, number);
		if (number == NO_SPAN)
			return false;
		if (strcmp(map->entries.items[number]->name, name) != 0)
			break;
	}
	return true;
}

struct pmukit_error *jit_map_find(struct jit_map *map, uint64_t address, struct symbol **symbol,
                                  bool *is_doubtful)
{
	TRY(span_history_index(&map->history));

	uint32_t hit, number = span_history_find(&map->history, address, NO_SPAN);

	*symbol = NULL;
	*is_doubtful = number != NO_SPAN && map->history.covers.count &&
	               has_other_name(map, address, number);
	if (number == NO_SPAN)
		return NULL;
	TRY(intern_add(&map->hit_numbers, &number, sizeof(number), &hit));
	if (hit == map->hit_symbols.count) {
		const struct jit_map_entry *entry = map->entries.items[number];
		struct symbol made = { .start = entry->start,
			               .size = entry->size,
			               .raw_name = entry->name,
			               .name = entry->name };

		TRY_ALLOC(*symbol = arena_copy(&map->arena, &made, sizeof(made)));
		TRY(vector_push(&map->hit_symbols, *symbol));
	}
	*symbol = map->hit_symbols.items[hit];
	return NULL;
}
