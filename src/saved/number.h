/* Numbers as any locale prints them. */
#pragma once

#include "saved/saved.h"

/* What a file's numbers have shown so far. Both can be set: runs may come from several machines. */
struct number_style {
	enum saved_decimal given;
	bool has_decimal_point, has_decimal_comma;
};

/* The length of the digits and separators at the start of `text`; 0 unless it starts with a digit.
 */
size_t number_length(const char *text);
bool is_number(const char *text);
/* Whether it has a fraction or an exponent in every style. */
bool number_is_fractional(const char *text);
/* For numbers that are never grouped, such as times and percentages. NaN for anything else. */
double number_ungrouped(const char *text);

/* Both take NULL. */
void style_observe(struct number_style *style, const char *text);
void style_observe_ungrouped(struct number_style *style, const char *text);

/* `is_whole` says that it counts events, so that 1,234 needs no other evidence. */
MUST_CHECK struct pmukit_error *number_read(const struct number_style *style, const char *text,
                                            bool is_whole, double *value);
