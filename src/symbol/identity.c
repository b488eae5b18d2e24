#include "symbol/identity.h"

#include "symbol/build_id.h"
#include <endian.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

/* Of each end of a file. The recorder reads them while its buffers fill. */
#define FINGERPRINTED_BYTES ((off_t)2 << 20)
#define GO_BUILD_ID_NOTE 4
#define TAG_SIZE 6

static const char go_tag[TAG_SIZE] = "go id:", contents_tag[TAG_SIZE] = "bytes:";

/* Stored in recordings. Numbers are little-endian. */
struct fingerprint {
	char tag[TAG_SIZE];
	uint16_t size_high;
	uint32_t size_low, first_sum, second_sum;
};

static void set_fingerprint(struct build_id *id, const char *tag, uint64_t size, uint32_t first_sum,
                            uint32_t second_sum)
{
	struct fingerprint print = { .size_high = htole16(size >> 32),
		                     .size_low = htole32(size),
		                     .first_sum = htole32(first_sum),
		                     .second_sum = htole32(second_sum) };

	_Static_assert(sizeof(print) == MAX_BUILD_ID, "it takes a build id's place");
	memcpy(print.tag, tag, TAG_SIZE);
	memcpy(id->bytes, &print, sizeof(print));
	id->size = sizeof(print);
}

static uint32_t sum_range(int fd, off_t at, off_t end)
{
	uint8_t chunk[65536];
	uLong sum = 0;

	for (ssize_t length;
	     at < end && (length = pread(fd, chunk, MIN(end - at, (off_t)sizeof(chunk)), at)) > 0;
	     at += length)
		sum = crc32(sum, chunk, length);
	return sum;
}

void file_fingerprint(int fd, struct build_id *id)
{
	struct stat status = { 0 };

	fstat(fd, &status);

	off_t size = status.st_size, head = MIN(size / 2, FINGERPRINTED_BYTES);
	off_t tail = MAX(head, size - FINGERPRINTED_BYTES);
	uint32_t middle = head == tail ? 0 : status.st_mtim.tv_sec ^ status.st_mtim.tv_nsec;

	set_fingerprint(id, contents_tag, size, sum_range(fd, 0, head) ^ middle,
	                sum_range(fd, tail, size));
}

static void find_go_build_id(Elf *elf, struct build_id *id)
{
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(elf_section_named(elf, ".note.go.buildid", &header), NULL);
	size_t name, value;
	GElf_Nhdr note;

	/* Some build systems put one word, such as "redacted", in every program. */
	if (!data || !data->d_buf || !gelf_getnote(data, 0, &note, &name, &value) ||
	    note.n_type != GO_BUILD_ID_NOTE || note.n_descsz < 2 * MAX_BUILD_ID)
		return;

	const uint8_t *text = (const uint8_t *)data->d_buf + value;
	uint32_t half = note.n_descsz / 2;

	set_fingerprint(id, go_tag, note.n_descsz, crc32(0, text, half),
	                crc32(0, text + half, note.n_descsz - half));
}

void elf_file_identify(const struct elf_file *file, struct build_id *id)
{
	elf_find_build_id(file->elf, id);
	if (!id->size)
		find_go_build_id(file->elf, id);
	if (!id->size && file->fd >= 0)
		file_fingerprint(file->fd, id);
}

bool is_fingerprint_of_contents(const struct build_id *id)
{
	return id->size == MAX_BUILD_ID && memcmp(id->bytes, contents_tag, TAG_SIZE) == 0;
}

bool is_fingerprint(const struct build_id *id)
{
	return is_fingerprint_of_contents(id) ||
	       (id->size == MAX_BUILD_ID && memcmp(id->bytes, go_tag, TAG_SIZE) == 0);
}

struct note_key note_of_inode(const struct inode_id *inode)
{
	struct note_key key;

	snprintf(key.text, sizeof(key.text), "[file %u:%u %" PRIu64 " %" PRIu64 "]", inode->major,
	         inode->minor, inode->number, inode->generation);
	return key;
}

struct note_key note_of_jit_file(int32_t pid, const char *path)
{
	struct note_key key;

	snprintf(key.text, sizeof(key.text), "[jit %d %.*s]", pid, NAME_MAX, basename(path));
	return key;
}

struct note_key note_of_stale_map(int32_t pid)
{
	struct note_key key;

	snprintf(key.text, sizeof(key.text), "[stale map %d]", pid);
	return key;
}
