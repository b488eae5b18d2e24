#include "saved/line.h"

#include "base/scan.h"
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#define MAX_MEBIBYTES 512
#define MAX_BYTES ((size_t)MAX_MEBIBYTES << 20)

static struct pmukit_error *error_too_large(const char *name)
{
	return error_new(PMUKIT_LIMIT, "%s is larger than the limit of %d MiB", name,
	                 MAX_MEBIBYTES);
}

static struct pmukit_error *read_all(int fd, const char *name, struct text *input)
{
	char chunk[16384];
	struct stat status;
	ssize_t length;

	if (fstat(fd, &status) == 0 && (size_t)status.st_size > MAX_BYTES)
		return error_too_large(name);
	do {
		length = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof(chunk)));
		if (length < 0)
			return error_system(errno, "cannot read %s", name);
		if (input->length + length > MAX_BYTES)
			return error_too_large(name);
		text_add_bytes(input, chunk, length);
		TRY(text_check(input));
	} while (length);
	return NULL;
}

static size_t printable_length(const char *text)
{
	size_t length = 0;

	while (text[length] >= ' ' && text[length] <= '~')
		length++;
	return length;
}

/* How many bytes at `at` give way to `*plain`, which is 0 for none. */
static size_t simplify(const char *at, char previous, char *plain)
{
	static const struct {
		const char *bytes;
		char plain;
	} marks[] = {
		{ "\xef\xbb\xbf", 0 },   { "\r\r\n", '\n' },       { "\r\n", '\n' },
		{ "\r", '\n' },          { "\xc2\xa0", ' ' },      { "\xe2\x80\xaf", ' ' },
		{ "\xe2\x80\x89", ' ' }, { "\xe2\x80\x99", '\'' }, { "\x1b(B", 0 },
		{ "\xd9\xab", '.' },     { "\xd9\xac", '\'' },
	};

	*plain = *at ?: ' ';
	if (*at == '\n' || *at == '\t')
		return 1;
	if (skip_prefix(at, "\x1b[")) {
		size_t length = 2 + strspn(at + 2, "0123456789;:?");

		*plain = 0;
		return length + ascii_is_letter(at[length]);
	}
	/* The no-break space of Latin-1. */
	if (*at == '\xa0' && ascii_is_digit(previous))
		*plain = ' ';
	array_for_each(mark, marks) {
		if (skip_prefix(at, mark->bytes)) {
			*plain = mark->plain;
			return strlen(mark->bytes);
		}
	}
	return 1;
}

struct pmukit_error *saved_read_bytes(const char *path, struct text *bytes)
{
	if (!strcmp(path, "-"))
		return read_all(STDIN_FILENO, input_name(path), bytes);

	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);

	return fd < 0 ? error_system(errno, "cannot open %s", path) : read_all(fd, path, bytes);
}

const char *input_name(const char *path)
{
	return strcmp(path, "-") ? path : "standard input";
}

struct pmukit_error *input_clean(struct text *input, const char *name)
{
	size_t kept = 0;
	char plain;

	if (skip_prefix(text_string(input), "\xff\xfe") ||
	    skip_prefix(text_string(input), "\xfe\xff"))
		return error_new(PMUKIT_INVALID, "%s is UTF-16: save it as UTF-8", name);
	for (size_t at = 0; at < input->length;) {
		size_t length = printable_length(input->data + at);

		memmove(input->data + kept, input->data + at, length);
		kept += length;
		at += length;
		if (at == input->length)
			break;
		at += simplify(input->data + at, kept ? input->data[kept - 1] : 0, &plain);
		if (plain)
			input->data[kept++] = plain;
	}
	text_truncate(input, kept);
	return NULL;
}
