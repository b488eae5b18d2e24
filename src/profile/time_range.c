#include "profile/time_range.h"

#include "base/clock.h"
#include "base/scan.h"
#include "perfdata/records.h"

#define PERCENT UINT64_C(1000000) /* The unit that percentages are read in. */
#define WHOLE (100 * PERCENT)

const char *scan_time(const char *string, uint64_t unit, uint64_t *nanoseconds)
{
	uint64_t whole = 0, fraction = 0;

	if (!ascii_is_digit(string[*string == '.']))
		return NULL;
	for (; ascii_is_digit(*string); string++)
		if (__builtin_mul_overflow(whole, 10, &whole) ||
		    __builtin_add_overflow(whole, unit * (*string - '0'), &whole))
			return NULL;
	for (string += *string == '.'; ascii_is_digit(*string); string++)
		fraction += (unit /= 10) * (*string - '0');
	return __builtin_add_overflow(whole, fraction, nanoseconds) ? NULL : string;
}

bool time_ranges_are_relative(const char *text)
{
	return strpbrk(text, "+%");
}

static const char *scan_moment(const char *at, struct time_range whole, uint64_t *time)
{
	bool is_offset = *at == '+';

	at = scan_time(at + is_offset, SECOND, time);
	if (at && is_offset && __builtin_add_overflow(*time, whole.from, time))
		return NULL;
	return at ? at + (*at == 's') : NULL;
}

static const char *scan_seconds(const char *at, struct time_range whole, struct time_range *range)
{
	*range = (struct time_range){ 0, UINT64_MAX };
	if (*at != ',')
		at = scan_moment(at, whole, &range->from);
	if (!at || *at != ',')
		return at;
	return !at[1] || at[1] == ' ' ? at + 1 : scan_moment(at + 1, whole, &range->until);
}

static const char *scan_percent(const char *at, uint64_t *share)
{
	at = scan_time(at, PERCENT, share);
	return at && *at == '%' && *share <= WHOLE ? at + 1 : NULL;
}

static uint64_t time_at(struct time_range whole, uint64_t share)
{
	uint64_t length = whole.until - whole.from;

	return whole.from + length / WHOLE * share + length % WHOLE * share / WHOLE;
}

static const char *scan_percentages(const char *at, struct time_range whole,
                                    struct time_range *range)
{
	uint64_t start = 0, end, number = 1;

	at = scan_percent(at, &end);
	if (at && *at == '-') {
		start = end;
		at = scan_percent(at + 1, &end);
	} else if (at) {
		at = *at == '/' ? scan_time(at + 1, 1, &number) : at;
		if (!end || !number || number > WHOLE / end)
			return NULL;
		start = end * (number - 1);
		end *= number;
	}
	if (!at || end <= start)
		return NULL;
	/* Neighbours do not share their boundary. */
	*range = (struct time_range){ time_at(whole, start), time_at(whole, end) };
	range->until -= end < WHOLE && range->until > range->from;
	return at + (*at == ',');
}

static int compare_ranges(const void *a, const void *b)
{
	return COMPARE(((const struct time_range *)a)->from, ((const struct time_range *)b)->from);
}

struct pmukit_error *time_ranges_parse(const char *text, struct time_range whole,
                                       struct time_ranges *ranges)
{
	const char *at = text + strspn(text, " ");
	size_t kept = 1;

	ranges->count = 0;
	do {
		struct time_range range;

		at = (strchr(text, '%') ? scan_percentages : scan_seconds)(at, whole, &range);
		if (!at || (*at && *at != ' ' && (at[-1] != ',' || !strchr(text, '%'))))
			return error_new(PMUKIT_INVALID,
			                 "--time takes FROM,UNTIL in seconds as script prints "
			                 "them, offsets such as +1.5,+2, or percentages such as "
			                 "10%%-30%% or 10%%/2; not '%s'",
			                 text);
		if (range.until < MAX(range.from, !time_ranges_are_relative(text)))
			return error_new(PMUKIT_INVALID, "--time %s ends before it starts", text);
		TRY(vector_push(ranges, range));
		at += strspn(at, " ");
	} while (*at);
	vector_sort(ranges, compare_ranges);
	for (size_t i = 1; i < ranges->count; i++) {
		struct time_range *last = &ranges->items[kept - 1];

		if (ranges->items[i].from <= last->until)
			last->until = MAX(last->until, ranges->items[i].until);
		else
			ranges->items[kept++] = ranges->items[i];
	}
	ranges->count = kept;
	return NULL;
}

static struct pmukit_error *widen(const struct recording *recording, const struct window *window,
                                  struct time_range *whole)
{
	struct sample_place places[64];

	for (size_t at = 0; at < window->size;) {
		size_t count = ARRAY_SIZE(places);

		TRY(decode_sample_places(recording, window, &at, places, &count));
		/* perf gives its totals of off-CPU time a time near the largest number. */
		for (size_t i = 0; i < count; i++)
			if (places[i].time && places[i].time <= INT64_MAX)
				*whole = (struct time_range){ MIN(whole->from, places[i].time),
					                      MAX(whole->until, places[i].time) };
	}
	return NULL;
}

struct pmukit_error *recording_time_range(const char *path, struct time_range *whole)
{
	AUTO_POINTER(recording_free) struct recording *recording = NULL;
	AUTO(window_free) struct window window = { 0 };

	*whole = (struct time_range){ UINT64_MAX, 0 };
	TRY(recording_open(path, &recording));
	do {
		TRY(recording_read(recording, &window));
		TRY(widen(recording, &window, whole));
	} while (window.size);
	whole->from = MIN(whole->from, whole->until);
	return NULL;
}
