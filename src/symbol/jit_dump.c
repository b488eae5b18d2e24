#include "symbol/jit_dump.h"

#include "base/bisect.h"
#include "base/cursor.h"
#include "base/file.h"
#include "base/radix_sort.h"
#include "base/scan.h"
#include "symbol/named_file.h"
#include <errno.h>

#define MAGIC 0x4a695444
#define FILE_HEADER_SIZE 40
#define RECORD_HEADER_SIZE 16
#define LOAD_FIELDS_SIZE 40
#define LINE_FIELDS_SIZE 16
#define FLAG_PROCESSOR_TIME 1
/* V8 leaves this in the header's padding. */
#define V8_MARK 0xdeadbeef
/* V8 and LLVM add to each line's address the size of the ELF header that `perf inject` once wrote.
 */
#define INJECTED_HEADER_SIZE 64
/* glibc's free() overwrites this much of a small block. */
#define FREED_BYTES 16

#define LONGEST_NAME (64 << 10)
#define LARGEST_LINE_RECORD (64 << 20)
#define MOST_PLACEMENTS (1 << 26)

enum jit_record_type {
	CODE_LOAD,
	CODE_MOVE,
	CODE_DEBUG_INFO,
	CODE_CLOSE,
	CODE_UNWINDING_INFO
};

struct dump_reader {
	struct jit_dump *dump;
	struct jit_dump_file *file;
	const char *path;
	FILE *stream;
	uint64_t record_start, record_end; /* Of the body of the one being read. */
	bool swap, is_v8;
	struct text body;
	uint32_t frames_plus_one; /* For the next load. */

	/* Line records precede their code's, though other threads' records may lie between. */
	struct intern_table line_addresses;
	VECTOR(struct text) line_records;
};

static void dump_reader_free(struct dump_reader *reader)
{
	fclose_at(&reader->stream);
	text_free(&reader->body);
	intern_table_free(&reader->line_addresses);
	vector_for_each(record, &reader->line_records)
		text_free(record);
	vector_free(&reader->line_records);
}

void jit_dump_free(struct jit_dump *dump)
{
	vector_free(&dump->codes);
	vector_free(&dump->placements);
	span_history_free(&dump->history);
	intern_table_free(&dump->file_names);
	intern_table_free(&dump->eh_frames);
	arena_free(&dump->arena);
}

void jit_dump_file_free(struct jit_dump_file *file)
{
	intern_table_free(&file->indexes);
	vector_free(&file->code_by_index);
}

/* The cursor has less than `size` if the file has. A NUL follows it. */
static struct pmukit_error *read_bytes(struct dump_reader *reader, size_t size,
                                       struct cursor *bytes)
{
	struct text *body = &reader->body;

	body->length = 0;
	if (!text_reserve(body, size))
		return error_no_memory();
	body->length = fread_unlocked(body->data, 1, size, reader->stream);
	body->data[body->length] = '\0';
	*bytes = cursor_over(body->data, body->length, reader->swap);
	return NULL;
}

static bool is_text(const char *bytes, size_t length)
{
	for (size_t i = 0; i < length; i++)
		if ((unsigned char)bytes[i] < ' ')
			return false;
	return true;
}

/* V8 names a function "JS:*name /its/script.js:line:column". */
static struct interned script_of(const char *function)
{
	const char *script = strchr(function, ' '), *end = strchr(function, '\0');

	for (int i = 0; i < 2 && script && end; i++)
		end = memrchr(script, ':', end - script);
	return script && end ? (struct interned){ script + 1, end - script - 1 }
	                     : (struct interned){ "", 0 };
}

struct line_reader {
	struct cursor cursor;
	uint64_t address, size; /* Of the code. */
	struct interned script;
	bool is_last;
};

/* Whether the file name at the cursor can have that length, going by what follows it. */
static bool name_can_end(const struct line_reader *lines, size_t length)
{
	struct cursor rest = lines->cursor;
	const char *name = cursor_take(&rest, length + 1);

	if (!name || name[length])
		return false;
	return lines->is_last
	               ? cursor_left(&rest) < sizeof(uint64_t)
	               : cursor_u64(&rest) - lines->address <= lines->size + INJECTED_HEADER_SIZE;
}

/*
 * The V8 of Node.js 20 frees most scripts' names before it writes them, so only their length is
 * right, and whatever the allocator left of their ends. The name is empty if it cannot be told.
 */
static struct interned take_v8_file_name(struct line_reader *lines)
{
	const char *name = (const char *)lines->cursor.at;
	size_t length = strnlen(name, cursor_left(&lines->cursor));
	struct interned script = lines->script;

	if (is_text(name, length) && name_can_end(lines, length))
		return (struct interned){ cursor_take(&lines->cursor, length + 1) ?: "", length };
	if (name_can_end(lines, script.length)) {
		size_t lost = MIN(script.length, FREED_BYTES);

		cursor_take(&lines->cursor, script.length + 1);
		if (is_text(name + lost, script.length - lost) &&
		    memcmp(name + lost, script.bytes + lost, script.length - lost) != 0)
			script.length = 0;
		return script;
	}
	while (length < cursor_left(&lines->cursor) && !name_can_end(lines, length))
		length++;
	cursor_take(&lines->cursor, length + 1);
	return (struct interned){ "", 0 };
}

static struct pmukit_error *take_file_name(struct dump_reader *reader, struct line_reader *lines,
                                           const char **file)
{
	struct intern_table *names = &reader->dump->file_names;
	struct interned name;
	uint32_t id;

	if (reader->is_v8) {
		name = take_v8_file_name(lines);
	} else {
		name.bytes = cursor_string(&lines->cursor) ?: "";
		name.length = strlen(name.bytes);
	}
	/* This stands for the name of the line before. */
	if (name.length == 1 && name.bytes[0] == '\xff')
		return NULL;
	TRY(intern_add(names, name.bytes, name.length, &id));
	*file = name.length ? names->keys.items[id].bytes : NULL;
	return NULL;
}

static struct pmukit_error *read_lines(struct dump_reader *reader, const struct text *record,
                                       struct jit_code *code)
{
	struct line_reader lines = { .cursor = cursor_over(record->data, record->length,
		                                           reader->swap),
		                     .size = code->symbol.size,
		                     .script = script_of(code->symbol.raw_name) };
	const char *file = NULL;

	lines.address = cursor_u64(&lines.cursor);

	uint64_t claimed = cursor_u64(&lines.cursor);
	size_t count = 0, most = MIN(claimed, record->length / LINE_FIELDS_SIZE);
	struct jit_line *table = ARENA_NEW(&reader->dump->arena, struct jit_line, most);

	TRY_ALLOC(table);
	for (; count < most; count++) {
		uint64_t offset = cursor_u64(&lines.cursor) - lines.address;
		uint32_t line = cursor_u32(&lines.cursor);

		cursor_u32(&lines.cursor); /* The column. */
		lines.is_last = count + 1 == most;
		TRY(take_file_name(reader, &lines, &file));
		if (lines.cursor.overran)
			break;
		/* LLVM leaves no mark, but always has a line for the first instruction. */
		reader->file->has_exact_lines |=
			!count && !reader->is_v8 && offset != INJECTED_HEADER_SIZE;

		uint64_t added = reader->file->has_exact_lines ? 0 : INJECTED_HEADER_SIZE;

		table[count] = (struct jit_line){ offset - MIN(offset, added), file, line };
	}
	code->lines.items = table;
	code->lines.count = count;
	return radix_sort(table, count, sizeof(*table));
}

static struct pmukit_error *keep_line_record(struct dump_reader *reader, struct cursor body)
{
	uint64_t address = cursor_u64(&body);
	uint32_t id;

	TRY(intern_add(&reader->line_addresses, &address, sizeof(address), &id));
	if (id == reader->line_records.count)
		TRY(vector_push(&reader->line_records, (struct text){ 0 }));

	struct text *record = &reader->line_records.items[id];

	text_truncate(record, 0);
	text_add_bytes(record, reader->body.data, reader->body.length);
	return text_check(record);
}

static struct pmukit_error *attach_lines(struct dump_reader *reader, uint64_t address,
                                         struct jit_code *code)
{
	uint32_t id;

	if (!intern_find(&reader->line_addresses, &address, sizeof(address), &id))
		return NULL;

	AUTO_TEXT struct text record = reader->line_records.items[id];

	reader->line_records.items[id] = (struct text){ 0 };
	return record.length ? read_lines(reader, &record, code) : NULL;
}

static struct pmukit_error *place(struct jit_dump *dump, struct jit_placement placement)
{
	if (placement.code->symbol.size > UINT64_MAX - placement.address)
		return NULL;
	if (dump->placements.count == MOST_PLACEMENTS)
		return error_new(PMUKIT_LIMIT, "it has more than the limit of %d loads and moves",
		                 MOST_PLACEMENTS);
	dump->latest_time = MAX(dump->latest_time, placement.time);
	return vector_push(&dump->placements, placement);
}

static struct pmukit_error *load_code(struct dump_reader *reader, struct cursor body, uint64_t time)
{
	struct jit_dump *dump = reader->dump;
	struct jit_dump_file *file = reader->file;
	const struct symbol *last =
		dump->codes.count ? &(*vector_last(&dump->codes))->symbol : NULL;

	cursor_take(&body, 16); /* The process, the thread, and the address once more. */

	uint64_t address = cursor_u64(&body), size = cursor_u64(&body), index = cursor_u64(&body);
	uint32_t id, frames_plus_one = reader->frames_plus_one;

	reader->frames_plus_one = 0;
	if (body.overran || !size || size > UINT32_MAX)
		return NULL;

	struct jit_code *code = ARENA_NEW(&dump->arena, struct jit_code, 1);

	TRY_ALLOC(code);
	code->symbol.start = last ? last->start + last->size : JIT_DUMP_BASE;
	code->symbol.size = size;
	code->frames_plus_one = frames_plus_one;
	code->address = address;
	code->path = reader->path;

	/* Padding may follow the code, so it is found from the name's end. */
	uint64_t offset =
		reader->record_start + LOAD_FIELDS_SIZE + strlen((const char *)body.at) + 1;

	code->file_offset =
		offset + size <= reader->record_end && memchr(body.at, 0, cursor_left(&body))
			? offset
			: 0;
	TRY_ALLOC(code->symbol.raw_name = arena_string(&dump->arena, (const char *)body.at));
	TRY(place(dump, (struct jit_placement){ time, address, code }));
	TRY(vector_push(&dump->codes, code));
	TRY(intern_add(&file->indexes, &index, sizeof(index), &id));
	if (id == file->code_by_index.count)
		TRY(vector_push(&file->code_by_index, code));
	file->code_by_index.items[id] = code;
	return attach_lines(reader, address, code);
}

static struct pmukit_error *move_code(struct dump_reader *reader, struct cursor body, uint64_t time)
{
	cursor_take(&body, 24); /* As in a load, and then the old address. */

	uint64_t address = cursor_u64(&body);

	cursor_u64(&body); /* The size, which a move cannot change. */

	uint64_t index = cursor_u64(&body);
	uint32_t id;

	if (body.overran || !intern_find(&reader->file->indexes, &index, sizeof(index), &id))
		return NULL;
	return place(reader->dump, (struct jit_placement){ time, address,
	                                                   reader->file->code_by_index.items[id] });
}

/* V8's tables are mostly empty, and its code keeps frame pointers. */
static struct pmukit_error *keep_eh_frame(struct dump_reader *reader, struct cursor body)
{
	uint64_t size = cursor_u64(&body), index_size = cursor_u64(&body);

	cursor_u64(&body); /* How much of it is in memory. */

	const void *eh_frame = cursor_take(&body, size);

	reader->frames_plus_one = 0;
	if (!eh_frame || size <= index_size || reader->is_v8)
		return NULL;
	/* The index, .eh_frame_hdr, comes second. */
	TRY(intern_add(&reader->dump->eh_frames, eh_frame, size - index_size,
	               &reader->frames_plus_one));
	reader->frames_plus_one++;
	return NULL;
}

static struct pmukit_error *read_record(struct dump_reader *reader, uint32_t type, size_t size,
                                        uint64_t time)
{
	/* The machine code, which is most of the file, is not needed. */
	size_t wanted = type == CODE_DEBUG_INFO && size <= LARGEST_LINE_RECORD
	                        ? size
	                        : MIN(size, LOAD_FIELDS_SIZE + LONGEST_NAME);
	struct cursor body;

	TRY(read_bytes(reader, wanted, &body));
	if (wanted < size)
		fseeko(reader->stream, (off_t)(size - wanted), SEEK_CUR);
	if (type == CODE_LOAD)
		return load_code(reader, body, time);
	if (type == CODE_UNWINDING_INFO)
		return keep_eh_frame(reader, body);
	if (type == CODE_MOVE)
		return move_code(reader, body, time);
	return type == CODE_DEBUG_INFO && wanted == size ? keep_line_record(reader, body) : NULL;
}

static struct pmukit_error *read_records(struct dump_reader *reader, uint64_t file_size)
{
	struct jit_dump_file *file = reader->file;
	uint64_t at = file->bytes_read;
	struct cursor header;

	fseeko(reader->stream, (off_t)at, SEEK_SET);
	while (at < file_size) {
		TRY(read_bytes(reader, RECORD_HEADER_SIZE, &header));

		uint32_t type = cursor_u32(&header), size = cursor_u32(&header);
		uint64_t time = cursor_u64(&header);

		if (header.overran || size < RECORD_HEADER_SIZE || size > file_size - at)
			break;
		reader->record_start = at + RECORD_HEADER_SIZE;
		reader->record_end = at + size;
		TRY(read_record(reader, type, size - RECORD_HEADER_SIZE, time));
		at += size;
		/* What precedes code that is not yet written is read again with it. */
		if (type == CODE_LOAD || type == CODE_MOVE)
			file->bytes_read = at;
	}
	file->is_cut = at != file_size;
	return NULL;
}

static struct pmukit_error *read_file_header(struct dump_reader *reader, const char *path)
{
	struct cursor header;

	TRY(read_bytes(reader, FILE_HEADER_SIZE, &header));

	uint32_t magic = cursor_u32(&header);

	header.swap = reader->swap = magic != MAGIC;

	uint32_t version = cursor_u32(&header), size = cursor_u32(&header);

	reader->dump->machine = cursor_u32(&header);
	reader->is_v8 = cursor_u32(&header) == V8_MARK;
	cursor_take(&header, 12); /* The process and the time. */
	reader->dump->has_processor_time |= cursor_u64(&header) & FLAG_PROCESSOR_TIME;
	if (!reader->body.length)
		return error_new(PMUKIT_INVALID,
		                 "%s is empty: its runtime writes it out late, or at exit", path);
	if (header.overran || size < FILE_HEADER_SIZE ||
	    (reader->swap && magic != __builtin_bswap32(MAGIC)))
		return error_new(PMUKIT_INVALID, "%s is not a jitdump", path);
	/* The specification says 2, where perf and every runtime say 1. */
	if (version > 2)
		return error_new(PMUKIT_INVALID, "%s is a jitdump of the unknown version %u", path,
		                 version);
	reader->file->bytes_read = MAX(reader->file->bytes_read, size);
	return NULL;
}

struct pmukit_error *jit_dump_read(struct jit_dump *dump, struct jit_dump_file *file,
                                   const char *path)
{
	AUTO(dump_reader_free) struct dump_reader reader = { .dump = dump, .file = file };
	AUTO_CLOSE int fd = -1;
	struct stat status;

	TRY(named_file_open(path, &fd, &status));
	TRY(named_file_check_holes(fd, &status, path));
	if (!(reader.stream = fdopen(fd, "r")))
		return error_system(errno, "cannot read %s", path);
	fd = -1;
	TRY_ALLOC(reader.path = arena_string(&dump->arena, path));
	TRY(read_file_header(&reader, path));
	return read_records(&reader, status.st_size);
}

/* Threads take the time before they take their turn to write, so the file is not quite in order. */
struct pmukit_error *jit_dump_index(struct jit_dump *dump)
{
	if (dump->history.spans.count != dump->placements.count) {
		TRY(vector_radix_sort(&dump->placements));
		span_history_free(&dump->history);
		vector_for_each(placement, &dump->placements)
			TRY(span_history_add(&dump->history,
			                     (struct numbered_span){ placement->address,
			                                             placement->code->symbol.size,
			                                             dump->history.spans.count }));
	}
	return span_history_index(&dump->history);
}

struct pmukit_error *jit_dump_find(struct jit_dump *dump, uint64_t address, uint64_t time,
                                   struct location *location, bool *is_doubtful)
{
	TRY(jit_dump_index(dump));

	uint32_t limit = vector_partition(placement, &dump->placements, placement->time <= time);
	uint32_t number = span_history_find(&dump->history, address, limit);

	*is_doubtful = false;
	if (number == NO_SPAN)
		return NULL;

	const struct jit_placement *placement = &dump->placements.items[number];

	location->symbol = &placement->code->symbol;
	location->address = location->symbol->start + (address - placement->address);
	*is_doubtful = time == UNKNOWN_TIME &&
	               span_history_find(&dump->history, address, number) != NO_SPAN;
	return NULL;
}

struct jit_code *jit_dump_code(const struct jit_dump *dump, uint64_t own_address)
{
	size_t count = vector_partition(item, &dump->codes, (*item)->symbol.start <= own_address);
	struct jit_code *code = count ? dump->codes.items[count - 1] : NULL;

	return code && own_address - code->symbol.start < code->symbol.size ? code : NULL;
}

const struct jit_line *jit_code_line(const struct jit_code *code, uint64_t own_address)
{
	size_t count = vector_partition(line, &code->lines,
	                                line->offset <= own_address - code->symbol.start);

	return count ? &code->lines.items[count - 1] : NULL;
}
