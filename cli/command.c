#include "command.h"

#include "base/text.h"
#include "output/escape.h"

void print_notice(const char *format, ...)
{
	AUTO_TEXT struct text line = { 0 };
	va_list arguments;

	va_start(arguments, format);
	text_vprintf(&line, format, arguments);
	va_end(arguments);
	fputs("pmukit: ", stderr);
	print_visible_lines(stderr, line.failed ? "out of memory" : text_string(&line));
	putc('\n', stderr);
}
