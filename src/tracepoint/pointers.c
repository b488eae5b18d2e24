/* The kernel's %p and its extensions. */
#include "base/scan.h"
#include "output/padded.h"
#include "tracepoint/print.h"
#include <arpa/inet.h>

#define MAC_SIZE 6
#define UUID_SIZE 16

void trace_add_hex(struct text *line, const uint8_t *bytes, size_t count, const char *separator)
{
	for (size_t i = 0; i < count; i++) {
		text_add(line, i ? separator : "");
		text_add_hex(line, bytes[i], 2, '0');
	}
}

void trace_add_prefixed_hex(struct text *line, uint64_t value)
{
	text_add(line, "0x");
	text_add_hex(line, value, 0, ' ');
}

static void add_function(struct trace_printer *printer, uint64_t address, bool with_offset)
{
	const struct mapping *mapping = task_find(printer->task, PERF_RECORD_MISC_KERNEL, address);
	struct location location = { 0 };
	AUTO_POINTER(pmukit_error_free)
	struct pmukit_error *error =
		mapping ? locate_code(printer->symbols, mapping, address, &location) : NULL;

	printer->line->failed |= error != NULL;
	if (!location.symbol) {
		trace_add_prefixed_hex(printer->line, address);
		return;
	}
	text_add(printer->line, symbol_name(printer->symbols, location.symbol));
	if (!with_offset)
		return;
	text_add_char(printer->line, '+');
	trace_add_prefixed_hex(printer->line, location.address - location.symbol->start);
}

static void add_ip_address(struct text *line, int family, const uint8_t *bytes, bool is_short)
{
	char text[INET6_ADDRSTRLEN];

	if (family == AF_INET6 && is_short) {
		text_add(line, inet_ntop(family, bytes, text, sizeof(text)) ?: "");
	} else if (family == AF_INET6) {
		for (size_t i = 0; i < sizeof(struct in6_addr); i += 2) {
			text_add(line, i ? ":" : "");
			trace_add_hex(line, bytes + i, 2, "");
		}
	} else {
		/* inet_ntop() would call sprintf(). */
		for (size_t i = 0; i < sizeof(struct in_addr); i++) {
			text_add(line, i ? "." : "");
			text_add_decimal(line, bytes[i], 0, ' ');
		}
	}
}

static bool add_socket_address(struct trace_printer *printer, struct trace_value value,
                               bool with_port, bool is_short)
{
	struct text *line = printer->line;

	value.type = (struct trace_type){ sizeof(sa_family_t), false };

	uint64_t family = trace_item(value, 0, &printer->record).number;

	if (family == AF_INET && value.number >= sizeof(struct sockaddr_in)) {
		add_ip_address(line, AF_INET, value.bytes + offsetof(struct sockaddr_in, sin_addr),
		               true);
	} else if (family == AF_INET6 && value.number >= sizeof(struct sockaddr_in6)) {
		text_add(line, with_port ? "[" : "");
		add_ip_address(line, AF_INET6,
		               value.bytes + offsetof(struct sockaddr_in6, sin6_addr), is_short);
		text_add(line, with_port ? "]" : "");
	} else {
		text_add_char(line, '?');
		return true;
	}
	if (with_port) {
		text_add_char(line, ':');
		text_add_decimal(line, value.bytes[2] << 8 | value.bytes[3], 0, ' ');
	}
	return true;
}

static void add_uuid(struct text *line, const uint8_t *bytes, char form)
{
	static const uint8_t little_endian[UUID_SIZE] = { 3, 2, 1,  0,  5,  4,  7,  6,
		                                          8, 9, 10, 11, 12, 13, 14, 15 };

	for (size_t i = 0; i < UUID_SIZE; i++)
		text_printf(line, form == 'B' || form == 'L' ? "%s%02X" : "%s%02x",
		            i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "",
		            bytes[ascii_lower(form) == 'l' ? little_endian[i] : i]);
}

static bool add_pointed_bytes(struct trace_printer *printer, const char *form,
                              struct trace_value value)
{
	struct text *line = printer->line;

	if (skip_prefix(form, "IS"))
		return add_socket_address(printer, value, strchr(form, 'p'), strchr(form, 'c'));
	if (!strcmp(form, "I4") && value.number >= sizeof(struct in_addr))
		add_ip_address(line, AF_INET, value.bytes, true);
	else if (skip_prefix(form, "I6") && value.number >= sizeof(struct in6_addr))
		add_ip_address(line, AF_INET6, value.bytes, form[2] == 'c');
	else if (name_equal(form, "m") && value.number >= MAC_SIZE)
		trace_add_hex(line, value.bytes, MAC_SIZE, *form == 'M' ? ":" : "");
	else if (*form == 'U' && value.number >= UUID_SIZE)
		add_uuid(line, value.bytes, form[1]);
	else
		return false;
	return true;
}

bool trace_add_pointer(struct trace_printer *printer, const char *form, struct trace_value value)
{
	if (value.kind == TRACE_BYTES)
		return add_pointed_bytes(printer, form, value);

	uint64_t address = value.number & BITS(0, 8 * printer->record.long_size - 1);

	if (value.kind == TRACE_UNKNOWN)
		text_add_char(printer->line, '?');
	else if (*form && strchr("sSfF", *form))
		add_function(printer, address, *form == 'S' || *form == 'F');
	else if (*form && !strchr("xK", *form))
		return false;
	else if (address)
		trace_add_prefixed_hex(printer->line, address);
	else
		text_add(printer->line, "(nil)");
	return true;
}
