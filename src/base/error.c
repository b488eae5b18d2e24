#include "base/error.h"

#include "base/text.h"
#include <errno.h>
#include <string.h>

struct pmukit_error {
	enum pmukit_cause cause;
	int number;
	char *message;
};

/* Reporting a failed allocation must not allocate. */
static const struct pmukit_error no_memory = { PMUKIT_NO_MEMORY, ENOMEM, "out of memory" };

struct pmukit_error *(error_no_memory)(void)
{
	return (struct pmukit_error *)&no_memory;
}

static struct pmukit_error *from_text(enum pmukit_cause cause, int number, struct text *message)
{
	struct pmukit_error *error = message->failed ? NULL : malloc(sizeof(*error));

	TRY_ALLOC(error);
	*error = (struct pmukit_error){ cause, number, TAKE(message->data) };
	return error;
}

#define APPEND_ARGUMENTS(text, format) \
	do { \
		va_list arguments; \
		va_start(arguments, format); \
		text_vprintf(text, format, arguments); \
		va_end(arguments); \
	} while (0)

struct pmukit_error *(error_new)(enum pmukit_cause cause, const char *format, ...)
{
	AUTO_TEXT struct text message = { 0 };

	APPEND_ARGUMENTS(&message, format);
	return from_text(cause, 0, &message);
}

struct pmukit_error *(error_system)(int number, const char *format, ...)
{
	AUTO_TEXT struct text message = { 0 };
	enum pmukit_cause cause = number == EACCES || number == EPERM ? PMUKIT_DENIED
	                          : number == ENOMEM                  ? PMUKIT_NO_MEMORY
	                                                              : PMUKIT_SYSTEM;

	APPEND_ARGUMENTS(&message, format);
	errno = number;
	text_printf(&message, ": %m");
	return from_text(cause, number, &message);
}

struct pmukit_error *(error_wrap)(struct pmukit_error *inner, const char *format, ...)
{
	AUTO_POINTER(pmukit_error_free) struct pmukit_error *consumed = inner;
	AUTO_TEXT struct text message = { 0 };

	APPEND_ARGUMENTS(&message, format);
	text_printf(&message, ": %s", consumed->message);
	return from_text(consumed->cause, consumed->number, &message);
}

struct pmukit_error *(error_append)(struct pmukit_error *inner, const char *format, ...)
{
	AUTO_POINTER(pmukit_error_free) struct pmukit_error *consumed = inner;
	AUTO_TEXT struct text message = { 0 };

	text_add(&message, consumed->message);
	APPEND_ARGUMENTS(&message, format);
	return from_text(consumed->cause, consumed->number, &message);
}

const char *pmukit_error_message(const struct pmukit_error *error)
{
	return error->message;
}

enum pmukit_cause pmukit_error_cause(const struct pmukit_error *error)
{
	return error->cause;
}

int pmukit_error_errno(const struct pmukit_error *error)
{
	return error->number;
}

void pmukit_error_free(struct pmukit_error *error)
{
	if (!error || error == &no_memory)
		return;
	free(error->message);
	free(error);
}
