#include "memory/advice.h"

#include "output/escape.h"
#include <string.h>

#define ADVICE_WIDTH 96

struct pmukit_error *print_advice(FILE *out, const char *advice)
{
	AUTO_FREE char *copy = strdup(advice);
	char *rest = copy;
	size_t column = 0;

	TRY_ALLOC(copy);
	for (char *word; (word = strsep(&rest, " "));) {
		if (!column || column + visible_width(word) >= ADVICE_WIDTH) {
			fputs("\n  ", out);
			column = 2;
		}
		putc(' ', out);
		column += 1 + print_visible(out, word);
	}
	putc('\n', out);
	return NULL;
}
