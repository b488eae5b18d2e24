/* Any name, in each form of output. */
#include "output/escape.h"
#include "output/json.h"
#include "output/number.h"
#include "output/openmetrics.h"
#include "output/table.h"
#include "printed.h"

static size_t count_lines(const char *text)
{
	size_t lines = 0;

	for (; *text; text++)
		lines += *text == '\n';
	return lines;
}

/* Returns whether the name needs no escape. */
static bool check_terminal(const char *name)
{
	static const struct table_column columns[] = { { .right_aligned = true }, { 0 } };
	AUTO(capture_free) struct capture line = { 0 }, page = { 0 };
	AUTO_TABLE struct table table = TABLE(columns);

	REQUIRE(print_visible(capture_start(&line), name) == visible_width(name));
	REQUIRE(count_lines(captured_text(&line)) == 0);
	for (int i = 0; i < 4; i++)
		table_add(&table, i % 3 ? name : "cell");
	REQUIRE(succeeded(table_print(&table, capture_start(&page))));
	print_visible_lines(page.out, name);
	REQUIRE(count_lines(captured_text(&page)) == 2 + count_lines(name));
	return !strcmp(line.text, name);
}

static void check_json(const char *name, bool is_plain)
{
	AUTO(capture_free) struct capture capture = { 0 };
	struct json_writer json = { .out = capture_start(&capture), .one_line = strlen(name) % 2 };

	json_begin_object(&json, NULL);
	json_put_string(&json, name, name);
	json_end_object(&json);

	AUTO_POINTER(json_object_put) struct json_object *object = captured_json(&capture);

	REQUIRE(json_object_object_length(object) == 1);
	json_object_object_foreach(object, key, value)
	{
		REQUIRE(!strcmp(key, json_object_get_string(value)));
		/* Only bytes that are not UTF-8 are replaced. */
		REQUIRE(!strcmp(key, name) || (!is_plain && strstr(key, "\xef\xbf\xbd")));
	}
}

static void check_csv(const char *name, char separator)
{
	AUTO(capture_free) struct capture capture = { 0 };
	FILE *out = capture_start(&capture);

	for (int i = 0; i < 2; i++) {
		print_csv_text(out, name, (char[]){ separator, 0 });
		putc(i ? '\n' : separator, out);
	}
	require_csv(&capture, separator, 2);
}

static void check_label(const char *name)
{
	AUTO(capture_free) struct capture visible = { 0 };
	AUTO_TEXT struct text label = { 0 };

	openmetrics_add_label(&label, "a", name);
	if (!*name) {
		REQUIRE(!label.length);
		return;
	}
	print_visible(capture_start(&visible), name);
	REQUIRE(!strncmp(text_string(&label), "a=\"", 3));

	const char *at = text_string(&label) + 3;

	for (const char *wanted = captured_text(&visible); *wanted; wanted++) {
		if (*wanted == '"' || *wanted == '\\')
			REQUIRE(*at++ == '\\');
		REQUIRE(*at++ == *wanted);
	}
	REQUIRE(!strcmp(at, "\""));
}

static void check_number(double value)
{
	AUTO(capture_free) struct capture capture = { 0 };
	char wanted[32];

	snprintf(wanted, sizeof(wanted), "%.15g", value);
	print_real(capture_start(&capture), value);
	REQUIRE(!strcmp(captured_text(&capture), wanted));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *name = fuzz_string(data, size);

	check_json(name, check_terminal(name));
	check_csv(name, ",;|"[size % 3]);
	check_label(name);
	check_number(strtod(name, NULL));
	REQUIRE(openmetrics_negotiate(name) == EXPOSITION_PROMETHEUS ||
	        strcasestr(name, "application/openmetrics-text"));
	return 0;
}
