#include "output/json.h"

#include "output/escape.h"
#include "output/number.h"
#include <inttypes.h>
#include <math.h>

static void break_line(const struct json_writer *json)
{
	if (json->one_line)
		return;
	putc_unlocked('\n', json->out);
	for (unsigned i = 0; i < json->depth * 2; i++)
		putc_unlocked(' ', json->out);
}

static void begin_value(struct json_writer *json, const char *key)
{
	if (json->needs_comma)
		fputs_unlocked(json->one_line ? ", " : ",", json->out);
	if (json->depth)
		break_line(json);
	if (key) {
		print_json_string(json->out, key);
		fputs_unlocked(": ", json->out);
	}
	json->needs_comma = true;
}

static void begin_container(struct json_writer *json, const char *key, char bracket)
{
	begin_value(json, key);
	putc_unlocked(bracket, json->out);
	json->depth++;
	json->needs_comma = false;
}

static void end_container(struct json_writer *json, char bracket)
{
	json->depth--;
	if (json->needs_comma)
		break_line(json);
	putc_unlocked(bracket, json->out);
	json->needs_comma = json->depth;
	if (!json->depth)
		putc_unlocked('\n', json->out);
}

void json_begin_object(struct json_writer *json, const char *key)
{
	begin_container(json, key, '{');
}

void json_end_object(struct json_writer *json)
{
	end_container(json, '}');
}

void json_begin_array(struct json_writer *json, const char *key)
{
	begin_container(json, key, '[');
}

void json_end_array(struct json_writer *json)
{
	end_container(json, ']');
}

void json_put_string(struct json_writer *json, const char *key, const char *value)
{
	begin_value(json, key);
	if (value)
		print_json_string(json->out, value);
	else
		fputs_unlocked("null", json->out);
}

void json_put_uint(struct json_writer *json, const char *key, uint64_t value)
{
	begin_value(json, key);
	print_whole(json->out, value);
}

void json_put_int(struct json_writer *json, const char *key, int64_t value)
{
	begin_value(json, key);
	fprintf(json->out, "%" PRId64, value);
}

void json_put_hex(struct json_writer *json, const char *key, uint64_t value)
{
	begin_value(json, key);
	fprintf(json->out, "\"0x%" PRIx64 "\"", value);
}

void json_put_double(struct json_writer *json, const char *key, double value)
{
	begin_value(json, key);
	if (isfinite(value))
		print_real(json->out, value);
	else
		fputs_unlocked("null", json->out);
}

void json_put_bool(struct json_writer *json, const char *key, bool value)
{
	begin_value(json, key);
	fputs_unlocked(value ? "true" : "false", json->out);
}

void json_put_null(struct json_writer *json, const char *key)
{
	json_put_string(json, key, NULL);
}
