/* A tracepoint's format, and after a NUL the data of a sample to print with it. */
#include "fuzz.h"
#include "tracepoint/print.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = fuzz_string(data, size);
	AUTO_ARENA struct arena arena = { 0 };
	size_t length = strlen(text) + (strlen(text) < size);
	AUTO_TEXT struct text line = { 0 };
	struct trace_format format = { 0 };
	struct trace_printer printer = {
		.record = { data + length, size - length, size & 1, size & 2 ? 4 : 8 },
		.line = &line,
		.strings = &(struct kernel_strings){ 0 },
		.task = &(struct task_view){ 0 },
	};

	if (!succeeded(trace_format_parse(&format, text, printer.record.long_size, &arena)))
		return 0;
	trace_print(&printer, &format);
	REQUIRE(!line.failed && strlen(text_string(&line)) == line.length);
	return 0;
}
