/* Numbers as any locale prints them. */
#pragma once

#include "base/scan.h"
#include "saved/saved.h"

/* What a file's numbers have shown so far. Both can be set: runs may come from several machines. */
struct number_style {
	enum saved_decimal given;
	bool has_decimal_point, has_decimal_comma;
};

static inline size_t digits_length(const char *text)
{
	size_t length = 0;

	while (ascii_is_digit(text[length]))
		length++;
	return length;
}

/* The length of the digits and separators that `text` starts with; 0 unless a digit is first. */
size_t number_length(const char *text);
bool is_number(const char *text);
/* Whether it has a fraction or an exponent in every style. */
bool number_is_fractional(const char *text);
/* For numbers that are never grouped, such as times and percentages. NaN for anything else. */
double number_ungrouped(const char *text);

/* Whether number_read() needs the file's style for it. */
bool number_needs_style(const char *text);

/* Both take NULL. */
void style_observe(struct number_style *style, const char *text);
void style_observe_ungrouped(struct number_style *style, const char *text);

/* `is_whole` says that it counts events, so that 1,234 needs no other evidence. */
MUST_CHECK struct pmukit_error *number_read(const struct number_style *style, const char *text,
                                            bool is_whole, double *value);
