/*
 * Names come from other people's files. These keep them text wherever they are printed. Like all
 * that prints here, they do not lock the stream.
 */
#pragma once

#include "base/text.h"
#include <stdio.h>

/* Controls, bidi ones too, and bytes that are not UTF-8 become \xNN. Returns the columns written.
 */
size_t print_visible(FILE *out, const char *string);
/* The same, keeping line ends: for messages. */
void print_visible_lines(FILE *out, const char *string);
void text_add_visible(struct text *text, const char *string);
/* Whether it is all printable ASCII, which needs no escape on a terminal. */
bool is_plain_text(const char *string, size_t length);
size_t visible_width(const char *string);
/* As text_add_visible(), but cut to `width` and then ended with "...". Returns the columns. */
size_t text_add_within(struct text *text, const char *string, size_t width);
/* As print_visible(), with a backslash before whatever Markdown could take for markup. */
void print_markdown_text(FILE *out, const char *string);

/* A quoted string. Bytes that are not UTF-8 become U+FFFD, since JSON cannot hold them. */
void print_json_string(FILE *out, const char *string);

/*
 * A field of text, quoted if it holds the separator, a quote or a line end. One that a spreadsheet
 * would run as a formula gets an apostrophe in front, so print numbers directly.
 */
void print_csv_text(FILE *out, const char *string, const char *separator);
