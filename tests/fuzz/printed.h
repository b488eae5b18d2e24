/* What pmukit promises of anything that it prints, whatever the names in it. */
#pragma once

#include "base/json_object.h"
#include "fuzz.h"
#include <locale.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

/* Zero-initialise it. */
struct capture {
	FILE *out;
	char *text;
	size_t size;
};

static inline FILE *capture_start(struct capture *capture)
{
	REQUIRE(capture->out = open_memstream(&capture->text, &capture->size));
	return capture->out;
}

static inline void capture_free(struct capture *capture)
{
	if (capture->out)
		fclose(capture->out);
	free(capture->text);
}

/* It must be UTF-8, by the C library's decoder, with no control character but line ends. */
static inline const char *captured_text(struct capture *capture)
{
	static locale_t utf8;
	mbstate_t state = { 0 };
	wchar_t character;

	REQUIRE(fflush(capture->out) == 0);
	REQUIRE(utf8 = utf8 ?: newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0));

	locale_t usual = uselocale(utf8);

	for (size_t at = 0, length; at < capture->size; at += length) {
		character = (unsigned char)capture->text[at];
		length = character < 0x80 ? 1
		                          : mbrtowc(&character, capture->text + at,
		                                    capture->size - at, &state);
		REQUIRE(length >= 1 && length <= 4 && character <= 0x10ffff);
		REQUIRE(character == '\n' || (character >= ' ' && character < 0x7f) ||
		        character >= 0xa0);
	}
	uselocale(usual);
	return capture->text;
}

/* The caller frees the value. */
static inline struct json_object *captured_json(struct capture *capture)
{
	const char *text = captured_text(capture);
	struct json_tokener *tokener = json_tokener_new();

	REQUIRE(tokener);
	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);

	struct json_object *value = json_tokener_parse_ex(tokener, text, (int)capture->size + 1);

	json_tokener_free(tokener);
	REQUIRE(value);
	return value;
}

static inline const char *skip_csv_field(const char *at, char separator)
{
	const char *start = at + (*at == '"'), *end;
	bool is_quoted = *at == '"';

	if (is_quoted) {
		for (at++; *at != '"' || at[1] == '"'; at += 1 + (*at == '"'))
			REQUIRE(*at);
		at++;
	} else {
		at += strcspn(at, (char[]){ separator, '"', '\n', 0 });
	}
	REQUIRE(*at == separator || *at == '\n');
	start += strspn(start, is_quoted ? " \n" : " ");
	/* A negative number is no formula. */
	if (!is_quoted && *start == '-' && start[1] >= '0' && start[1] <= '9') {
		strtod(start, (char **)&end);
		REQUIRE(end == at);
	} else {
		REQUIRE(!strchr("=+-@", *start));
	}
	return at;
}

/* Each row has that many fields, and none is a formula. */
static inline void require_csv(struct capture *capture, char separator, size_t columns)
{
	size_t fields = 0;

	for (const char *at = captured_text(capture); *at; at++) {
		at = skip_csv_field(at, separator);
		fields++;
		if (*at == '\n') {
			REQUIRE(fields == columns);
			fields = 0;
		}
	}
	REQUIRE(!fields);
}
