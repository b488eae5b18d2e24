#include "output/page.h"

#include <stdlib.h>

/* U+2028 and U+2029 start with these bytes, which may arrive in different writes. */
#define SEPARATOR_PREFIX "\xe2\x80"

struct page {
	FILE *out;
	size_t held; /* Bytes of the prefix that have not been written yet. */
};

/* JSON has these characters only inside strings, where an escape means the same. */
static void put_escaped(struct page *page, unsigned char byte)
{
	if (page->held < 2 && byte == (unsigned char)SEPARATOR_PREFIX[page->held]) {
		page->held++;
		return;
	}
	if (page->held == 2 && (byte == 0xa8 || byte == 0xa9)) {
		fputs(byte == 0xa8 ? "\\u2028" : "\\u2029", page->out);
		page->held = 0;
		return;
	}
	if (page->held)
		fwrite(SEPARATOR_PREFIX, 1, page->held, page->out);
	page->held = 0;
	if (byte == '<' || byte == '>' || byte == '&')
		fprintf(page->out, "\\u%04x", byte);
	else
		putc_unlocked(byte, page->out);
}

static ssize_t write_data(void *cookie, const char *bytes, size_t size)
{
	struct page *page = cookie;

	for (size_t i = 0; i < size; i++)
		put_escaped(page, bytes[i]);
	return fflush(page->out) == 0 ? (ssize_t)size : 0;
}

static int end_page(void *cookie)
{
	AUTO_FREE struct page *page = cookie;

	fputs("</script>\n</body>\n</html>\n", page->out);
	return fflush(page->out);
}

struct pmukit_error *page_open(FILE *out, const struct web_asset *script, FILE **data)
{
	struct page *page = calloc(1, sizeof(*page));

	TRY_ALLOC(page);
	page->out = out;

	FILE *stream = fopencookie(
		page, "w", (cookie_io_functions_t){ .write = write_data, .close = end_page });

	if (!stream) {
		free(page);
		return error_no_memory();
	}
	fprintf(out,
	        "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
	        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
	        "style-src '%s'; script-src '%s'; img-src data:; base-uri 'none'; "
	        "form-action 'none'\">\n"
	        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	        "<link rel=\"icon\" href=\"data:,\">\n<title>pmukit</title>\n"
	        "<style>%s</style>\n<script type=\"module\">%s</script>\n</head>\n<body>\n"
	        "<noscript>This page needs JavaScript to draw itself.</noscript>\n"
	        "<script type=\"application/json\" id=\"data\">",
	        web_style.hash, script->hash, web_style.text, script->text);
	*data = stream;
	return NULL;
}
