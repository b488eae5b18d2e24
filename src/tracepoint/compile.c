/* Splits a format string once into text and conversions, each with its argument. */
#include "base/scan.h"
#include "output/padded.h"
#include "tracepoint/format.h"
#include <stdio.h>

#define FLAGS "-+ #0"

static const struct trace_node *take_argument(const struct trace_node **arguments)
{
	const struct trace_node *first = *arguments;

	if (first)
		*arguments = first->next;
	return first;
}

/* Digits, or a star for the next argument. */
static struct trace_count take_count(const char **at, const struct trace_node **arguments, int most)
{
	struct trace_count count = { 0 };

	if (**at == '*') {
		++*at;
		return (struct trace_count){ .argument = take_argument(arguments) };
	}
	for (; ascii_is_digit(**at); ++*at)
		count.fixed = MIN(count.fixed * 10 + (**at - '0'), most);
	return count;
}

static uint8_t take_size(const char **at, uint8_t long_size)
{
	uint8_t size = 4;

	for (; **at && strchr("hlLzZt", **at); ++*at) {
		bool is_repeated = (*at)[-1] == **at;

		size = **at == 'h' ? 2 - is_repeated : **at == 'L' || is_repeated ? 8 : long_size;
	}
	return size;
}

static bool can_skip_printf(const struct trace_step *step, const char *flags)
{
	if (step->width.argument || step->precision.argument || step->precision.fixed >= 0 ||
	    step->width.fixed > WIDEST_PADDED_NUMBER || !strchr("diux", step->letter))
		return false;
	return !*flags || !strcmp(flags, "0") ||
	       (!strcmp(flags, "#") && step->letter == 'x' && !step->width.fixed);
}

/* From after the percent sign. False if it cannot be printed. */
static bool take_conversion(struct trace_step *step, const char **at,
                            const struct trace_node **arguments, uint8_t long_size)
{
	char flags[sizeof(FLAGS)] = "";

	for (size_t count = 0; **at && strchr(FLAGS, **at); ++*at)
		if (!strchr(flags, **at))
			flags[count++] = **at;
	step->width = take_count(at, arguments, WIDEST_TRACE_COLUMN);
	step->precision.fixed = -1;
	if (**at == '.') {
		++*at;
		step->precision = take_count(at, arguments, LONGEST_TRACE_LINE);
	}
	step->type.size = take_size(at, long_size);
	step->letter = *(*at)++;
	step->argument = take_argument(arguments);
	if (!step->letter || !strchr("diouxXcsp", step->letter) || !step->argument)
		return false;
	step->type.is_signed = step->letter == 'd' || step->letter == 'i';
	step->is_left_aligned = strchr(flags, '-');
	step->has_prefix = strchr(flags, '#');
	step->padding = strchr(flags, '0') ? '0' : ' ';
	step->skips_printf = can_skip_printf(step, flags);
	if (step->letter != 'p') {
		snprintf(step->form, sizeof(step->form), "%%%s*.*ll%c", flags, step->letter);
		return true;
	}
	for (size_t length = 0; ascii_is_letter(**at) || ascii_is_digit(**at); ++*at)
		if (length < sizeof(step->form) - 1)
			step->form[length++] = **at;
	return true;
}

struct pmukit_error *trace_compile(struct trace_format *format, const struct trace_node *print,
                                   uint8_t long_size, struct arena *arena)
{
	AUTO_VECTOR VECTOR(struct trace_step) steps = { 0 };
	const struct trace_node *arguments = print->next;

	for (const char *at = (const char *)print->value.bytes; *at;) {
		struct trace_step step = { .text = at, .text_length = strcspn(at, "%") };

		at += step.text_length;
		if (*at && *++at == '%') {
			step.text_length++;
			at++;
		} else if (at > step.text + step.text_length &&
		           !take_conversion(&step, &at, &arguments, long_size)) {
			return NULL;
		}
		TRY(vector_push(&steps, step));
	}
	TRY_ALLOC(format->steps =
	                  arena_copy(arena, steps.items, steps.count * sizeof(*steps.items)));
	format->step_count = steps.count;
	return NULL;
}
