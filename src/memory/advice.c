#include "memory/advice.h"

#include "base/scan.h"
#include "object/type_layout.h"
#include "output/escape.h"
#include <dwarf.h>

#define ADVICE_WIDTH 96
/* "17h", 16 hexadecimal digits and "E" end each of Rust's older mangled names. */
#define RUST_HASH_LENGTH 20

const char *language_name(enum source_language language)
{
	return language == LANGUAGE_GO ? "go" : language == LANGUAGE_RUST ? "rust" : "c";
}

enum source_language language_of_type(struct data_type *type)
{
	int code = type->language;

	return code == DW_LANG_Go ? LANGUAGE_GO : code == DW_LANG_Rust ? LANGUAGE_RUST : LANGUAGE_C;
}

enum source_language language_of_code(const char *file, const char *raw_symbol)
{
	const char *name = raw_symbol ?: "";
	size_t length = strlen(name);

	if (has_suffix(file ?: "", ".go") || skip_prefix(name, "runtime.") ||
	    (skip_prefix(name, "main.") && !skip_prefix(name, "main.cold") && name[5] != '_'))
		return LANGUAGE_GO;
	if (has_suffix(file ?: "", ".rs") || skip_prefix(name, "_RN") ||
	    skip_prefix(name, "_RIN") ||
	    (length > RUST_HASH_LENGTH && skip_prefix(name + length - RUST_HASH_LENGTH, "17h")))
		return LANGUAGE_RUST;
	return LANGUAGE_C;
}

void advise_alignment(struct text *text, enum source_language language, unsigned line_size)
{
	if (language == LANGUAGE_GO)
		text_printf(text, "a padding field (_ [%u]byte, or cpu.CacheLinePad)", line_size);
	else if (language == LANGUAGE_RUST)
		text_printf(text, "a #[repr(align(%u))] wrapper, such as crossbeam's CachePadded",
		            line_size);
	else
		text_printf(text, "alignas(%u)", line_size);
}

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
