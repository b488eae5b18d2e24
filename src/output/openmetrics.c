#include "output/openmetrics.h"

#include "base/scan.h"
#include "output/escape.h"
#include <math.h>
#include <string.h>

#define OPENMETRICS_TYPE "application/openmetrics-text"

static char *make_visible(const char *string)
{
	char *visible = NULL;
	size_t size;
	FILE *out = open_memstream(&visible, &size);

	if (!out)
		return NULL;
	print_visible(out, string);
	if (fclose(out) == 0)
		return visible;
	free(visible);
	return NULL;
}

void openmetrics_add_label(struct text *labels, const char *name, const char *value)
{
	if (!value || !*value)
		return;

	AUTO_FREE char *visible = make_visible(value);

	labels->failed |= !visible;
	text_separate(labels, ",");
	text_printf(labels, "%s=\"", name);
	for (const char *at = visible; at && *at; at++) {
		if (*at == '"' || *at == '\\')
			text_add_char(labels, '\\');
		text_add_char(labels, *at);
	}
	text_add_char(labels, '"');
}

void openmetrics_add_sample(struct text *samples, const struct sample_family *family,
                            const struct text *labels, double value)
{
	samples->failed |= labels->failed;
	text_printf(samples, "%s%s", family->name, family->is_counter ? "_total" : "");
	if (labels->length)
		text_printf(samples, "{%s}", labels->data);
	if (isnan(value))
		text_add(samples, " NaN\n");
	else if (isinf(value))
		text_add(samples, value < 0 ? " -Inf\n" : " +Inf\n");
	else
		text_printf(samples, value == floor(value) ? " %.0f\n" : " %.15g\n", value);
}

void openmetrics_render(struct text *page, enum exposition_format format,
                        const struct sample_family *families, const struct text *samples,
                        size_t count)
{
	bool is_open = format == EXPOSITION_OPENMETRICS;

	for (size_t i = 0; i < count; i++) {
		const struct sample_family *family = &families[i];
		const char *suffix = family->is_counter && !is_open ? "_total" : "";

		if (!samples[i].length)
			continue;
		text_printf(page, "# HELP %s%s %s\n", family->name, suffix, family->help);
		text_printf(page, "# TYPE %s%s %s\n", family->name, suffix,
		            family->is_counter ? "counter" : "gauge");
		if (is_open && family->unit)
			text_printf(page, "# UNIT %s %s\n", family->name, family->unit);
		text_add_bytes(page, samples[i].data, samples[i].length);
	}
	if (is_open)
		text_add(page, "# EOF\n");
}

/* The highest weight that the header gives to a media type by name. */
static double weight_of(const char *accept, const char *type)
{
	double highest = 0;

	for (const char *at = strcasestr(accept, type); at; at = strcasestr(at + 1, type)) {
		const char *weight = memmem(at, strcspn(at, ","), "q=", 2), *end;

		highest = fmax(highest, weight ? scan_double(weight + 2, &end) : 1);
	}
	return highest;
}

enum exposition_format openmetrics_negotiate(const char *accept)
{
	if (!accept)
		return EXPOSITION_PROMETHEUS;

	double weight = weight_of(accept, OPENMETRICS_TYPE);

	return weight > 0 && weight >= weight_of(accept, "text/plain") ? EXPOSITION_OPENMETRICS
	                                                               : EXPOSITION_PROMETHEUS;
}

const char *openmetrics_content_type(enum exposition_format format)
{
	return format == EXPOSITION_OPENMETRICS ? OPENMETRICS_TYPE "; version=1.0.0; charset=utf-8"
	                                        : "text/plain; version=0.0.4; charset=utf-8";
}
