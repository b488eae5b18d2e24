#include "saved/line.h"

#include "saved/number.h"
#include <string.h>

#define DIGITS "0123456789"

static bool has_region_key(const char *text)
{
	static const char key[] = "\"region\"";

	for (const char *at = text; (at = strstr(at, key));) {
		at += strlen(key);
		if (at[strspn(at, " \t\n")] == ':')
			return true;
	}
	return false;
}

/* "region,PID,PATH,CALLS,event,...". A thread's row may start with "region-4711," too. */
static bool has_region_fields(const char *text)
{
	const char *separator = text + strspn(text, " \t\",;");

	if (strncasecmp(separator, "region", strlen("region")) != 0)
		return false;
	separator += strlen("region");

	size_t length = strcspn(separator, DIGITS);
	const char *after_pid = separator + length + digits_length(separator + length);

	/* A spreadsheet may quote some fields and not others. */
	separator += *separator == '"';
	after_pid += *after_pid == '"';
	return *after_pid && *separator == *after_pid;
}

bool is_region_row(const char *text)
{
	return text[strspn(text, " \t")] == '{' ? has_region_key(text) : has_region_fields(text);
}
