#include "heap/reader.h"
#include "base/scan.h"
#include "symbol/named_file.h"
#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

void heap_reader_free(struct heap_reader *reader)
{
	heap_chunks_free(reader);
	intern_table_free(&reader->stacks);
	vector_free(&reader->stack_ids);
	notices_free(&reader->notices);
	if (reader->entries)
		fclose(reader->entries);
	else
		close_at(&reader->fd);
}

struct pmukit_error *heap_reader_note_damage(struct heap_reader *reader, const char *fault,
                                             uint64_t offset)
{
	if (reader->is_damaged)
		return NULL;
	reader->is_damaged = true;
	return notices_add(&reader->notices, NOTICE_CUT_FILE, NULL,
	                   "%s is %s at offset %" PRIu64 "; some samples may have no heap object, "
	                   "or one that had been freed",
	                   reader->path, fault, offset);
}

static struct pmukit_error *open_file(struct heap_reader *reader, const char *recording,
                                      const char *path, uint64_t id)
{
	struct heap_header header;
	AUTO_CLOSE int fd = -1;
	struct stat status;

	TRY_ALLOC(path);
	TRY(named_file_open(path, &fd, &status));
	if (!named_file_has_trusted_owner(&status, recording))
		return error_new(PMUKIT_DENIED,
		                 "%s belongs to user %u, and the recording to another; if you "
		                 "trust it, make it yours",
		                 path, status.st_uid);
	if (read(fd, &header, sizeof(header)) != sizeof(header) ||
	    memcmp(header.magic, HEAP_MAGIC, sizeof(header.magic)) != 0)
		return error_new(PMUKIT_INVALID, "%s does not start as a heap log does", path);
	if (!header.version || le64toh(header.version) > HEAP_VERSION)
		return error_new(PMUKIT_INVALID,
		                 "%s has version %" PRIu64 ", which needs a newer pmukit", path,
		                 le64toh(header.version));
	if (le64toh(header.id) != id)
		return error_new(PMUKIT_INVALID, "%s belongs to another recording", path);
	reader->header = header;
	reader->path = path;
	reader->fd = fd;
	fd = -1;
	return NULL;
}

/*
 * A recorder that was killed leaves the log under its running name. A later recording turns FILE
 * into FILE.old, but moves FILE.heap only if it has a log of its own.
 */
static struct pmukit_error *find_file(struct heap_reader *reader, const char *recording,
                                      uint64_t id)
{
	struct arena *arena = &reader->notices.texts.arena;
	int whole = (int)strlen(recording), stem = whole - (has_suffix(recording, ".old") ? 4 : 0);

	if (strcmp(recording, "-") == 0)
		return error_new(PMUKIT_INVALID,
		                 "it is found by the recording's name, so use -i FILE");

	const char *others[] = {
		arena_printf(arena, "%s" HEAP_RUNNING_SUFFIX "%016" PRIx64, recording, id),
		arena_printf(arena, "%.*s" HEAP_SUFFIX, stem, recording),
		arena_printf(arena, "%.*s" HEAP_RUNNING_SUFFIX "%016" PRIx64, stem, recording, id),
	};
	AUTO_POINTER(pmukit_error_free)
	struct pmukit_error *error =
		open_file(reader, recording, arena_printf(arena, "%s" HEAP_SUFFIX, recording), id);

	array_for_each(path, others)
		if (reader->fd < 0)
			pmukit_error_free(open_file(reader, recording, *path, id));
	return reader->fd < 0 ? TAKE(error) : NULL;
}

static bool is_whole(const struct heap_reader *reader, const struct heap_entry *entry,
                     const uint64_t *words)
{
	static const unsigned fewest_words[] = { [HEAP_ENTRY_STACK] = 1,
		                                 [HEAP_ENTRY_BLOCK] = HEAP_BLOCK_WORDS,
		                                 [HEAP_ENTRY_FREE] = 1,
		                                 [HEAP_ENTRY_EXIT] = 0 };

	return entry->kind < ARRAY_SIZE(fewest_words) &&
	       entry->word_count >= fewest_words[entry->kind] && entry->time >= reader->next.time &&
	       (entry->kind != HEAP_ENTRY_BLOCK || words[2] < reader->stack_ids.count);
}

/* False at the end of the file. */
static bool read_entry(FILE *file, struct heap_entry *entry, uint64_t *words)
{
	if (fread(entry, sizeof(*entry), 1, file) != 1)
		return false;
	*entry = (struct heap_entry){ le64toh(entry->time), le32toh(entry->pid),
		                      le16toh(entry->kind), le16toh(entry->word_count) };
	if (entry->word_count > HEAP_MOST_ENTRY_WORDS) {
		entry->kind = UINT16_MAX;
		return true;
	}

	size_t count = fread(words, sizeof(*words), entry->word_count, file);

	for (size_t i = 0; i < count; i++)
		words[i] = le64toh(words[i]);
	return count == entry->word_count;
}

static struct pmukit_error *read_ahead(struct heap_reader *reader)
{
	uint64_t words[HEAP_MOST_ENTRY_WORDS] = { 0 };
	struct heap_entry entry;
	uint32_t id;

	for (reader->has_next = false; read_entry(reader->entries, &entry, words);) {
		if (!is_whole(reader, &entry, words))
			return heap_reader_note_damage(reader, "damaged", ftell(reader->entries));
		if (entry.kind == HEAP_ENTRY_STACK) {
			TRY(intern_add(&reader->stacks, words, entry.word_count * sizeof(*words),
			               &id));
			TRY(vector_push(&reader->stack_ids, id));
			continue;
		}
		reader->has_next = true;
		reader->next =
			(struct heap_record){ .kind = entry.kind == HEAP_ENTRY_FREE ? HEAP_FREE
			                                                            : HEAP_EXIT,
			                      .pid = entry.pid,
			                      .time = entry.time,
			                      .subject = words[0] };
		if (entry.kind == HEAP_ENTRY_BLOCK) {
			reader->next.kind = HEAP_ALLOCATE;
			reader->next.size = words[1];
			reader->next.stack = reader->stack_ids.items[words[2]];
			reader->next.allocation_time = words[3];
			reader->next.allocating_pid = (uint32_t)words[4];
		}
		return NULL;
	}
	return ferror(reader->entries) ? error_system(errno, "cannot read %s", reader->path) : NULL;
}

struct pmukit_error *heap_reader_open(struct heap_reader *reader, const char *recording_path,
                                      uint64_t id)
{
	AUTO_POINTER(pmukit_error_free)
	struct pmukit_error *error = find_file(reader, recording_path, id);
	struct stat status;

	if (error)
		return notices_add(&reader->notices, NOTICE_MISSING_NAMES,
		                   "put the log back beside the recording",
		                   "heap objects are not named, for want of the heap log: %s",
		                   pmukit_error_message(error));
	if (fstat(reader->fd, &status) != 0)
		return error_system(errno, "cannot read %s", reader->path);
	if ((uint64_t)status.st_size < le64toh(reader->header.final_size))
		TRY(heap_reader_note_damage(reader, "cut short", status.st_size));
	if (le64toh(reader->header.version) == 1)
		return heap_chunks_list(reader, status.st_size);
	if (!(reader->entries = fdopen(reader->fd, "r")) ||
	    fseek(reader->entries, HEAP_UNIT, SEEK_SET))
		return error_system(errno, "cannot read %s", reader->path);
	return read_ahead(reader);
}

struct pmukit_error *heap_reader_next(struct heap_reader *reader, uint64_t until,
                                      struct heap_record *record, bool *found)
{
	if (!reader->entries)
		return heap_chunks_next(reader, until, record, found);
	*record = reader->next;
	*found = reader->has_next && record->time <= until;
	return *found ? read_ahead(reader) : NULL;
}
