#include "saved/runs.h"

#include "saved/totals.h"
#include <math.h>

/* A summary differs from the sum of its intervals by their rounding. */
#define SUMMARY_TOLERANCE 0.01
#define PRINTED_PRECISION 0.01
#define MAX_RUNS 100000

static void run_free(struct saved_run *run)
{
	vector_for_each(part, &run->parts)
		vector_free(&part->counts);
	vector_for_each(part, &run->totals)
		vector_free(&part->counts);
	vector_free(&run->parts);
	vector_free(&run->totals);
}

void saved_file_free(struct saved_file *file)
{
	vector_for_each(run, &file->runs)
		run_free(run);
	vector_free(&file->runs);
	notices_free(&file->notices);
	intern_table_free(&file->strings);
}

/* The parts of one interval. */
struct interval {
	double start, end;
	size_t first_part;
	struct intern_table keys; /* An id counts from the first part. */
};

static void interval_free(struct interval *interval)
{
	intern_table_free(&interval->keys);
}

static struct pmukit_error *add_to_part(struct saved_run *run, struct interval *interval,
                                        const struct saved_row *row, bool is_summary)
{
	const uintptr_t key[] = { is_summary, (uintptr_t)row->place, (uintptr_t)row->cgroup };
	uint32_t id;

	TRY(intern_add(&interval->keys, key, sizeof(key), &id));
	if (interval->first_part + id >= run->parts.count)
		TRY(vector_push(&run->parts, (struct saved_part){
						     .time = row->time,
						     .is_summary = is_summary,
						     .place = row->place,
						     .cgroup = row->cgroup,
						     .duration = interval->end - interval->start,
					     }));
	return vector_push(&run->parts.items[interval->first_part + id].counts, row->count);
}

static struct pmukit_error *add_parts(struct saved_run *run, const struct saved_row *rows,
                                      size_t count, bool as_summary, struct saved_file *file)
{
	size_t first_part = run->parts.count;
	AUTO(interval_free) struct interval interval = { .first_part = run->parts.count };

	for (size_t i = 0; i < count; i++) {
		const struct saved_row *row = &rows[i];

		if (row->time > interval.end) {
			interval_free(&interval);
			interval = (struct interval){ .start = interval.end,
				                      .end = row->time,
				                      .first_part = run->parts.count };
		}
		TRY(add_to_part(run, &interval, row, as_summary || row->is_summary));
	}
	for (size_t i = first_part; i < run->parts.count; i++)
		TRY(part_add_merged(&run->parts.items[i], &file->strings));
	return NULL;
}

/* Whether the first of three or more intervals is too long to have begun at 0. */
static bool lacks_beginning(const struct saved_run *run)
{
	double second = NAN;

	vector_for_each(part, &run->parts) {
		if (part->time > second)
			return run->parts.items->time >
			       1.5 * (second - run->parts.items->time) + 0.1;
		if (part->time > run->parts.items->time)
			second = part->time;
	}
	return false;
}

static void set_durations(struct saved_run *run)
{
	bool is_cut = lacks_beginning(run);

	vector_for_each(count, &run->totals.items->counts)
		if (isnan(run->elapsed) && count_is_duration(count) && count->value > 0)
			run->elapsed =
				count->value * (saved_unit_nanoseconds(count->unit) ?: 1) / 1e9;

	bool is_known = !isnan(run->elapsed);

	vector_for_each(part, &run->parts)
		if (!is_known && !is_cut && !isnan(part->time))
			run->elapsed = part->time;
	vector_for_each(part, &run->parts) {
		if (isnan(part->time))
			part->duration = run->elapsed;
		else if (is_cut && part->time == run->parts.items->time)
			part->duration = NAN;
	}
	vector_for_each(total, &run->totals)
		total->duration = run->elapsed;
}

/* --summary prints a plain table after the intervals. Only its counts tell it from a new run. */
static bool sums_up(const struct saved_run *run, const struct saved_run *earlier)
{
	const struct saved_part *own = run->totals.items, *sums = earlier->totals.items;

	if (!run->parts.count || !earlier->parts.count || !isnan(run->parts.items->time) ||
	    isnan(vector_last(&earlier->parts)->time) || own->counts.count != sums->counts.count)
		return false;
	for (size_t i = 0; i < own->counts.count; i++) {
		const struct saved_count *count = &own->counts.items[i],
					 *sum = &sums->counts.items[i];

		if (count->event != sum->event ||
		    (sum->coverage == 1 && !count_is_duration(count) &&
		     fabs(count->value - sum->value) >
		             SUMMARY_TOLERANCE * sum->value +
		                     PRINTED_PRECISION * (double)earlier->parts.count))
			return false;
	}
	return true;
}

static struct pmukit_error *add_run(const struct saved_section *section,
                                    const struct saved_row *rows, size_t count,
                                    struct saved_file *file)
{
	AUTO(run_free) struct saved_run run = section->run;
	struct saved_run *earlier = file->runs.count ? vector_last(&file->runs) : NULL;

	TRY(add_parts(&run, rows, count, false, file));
	TRY(run_add_totals(&run));
	if (earlier && !section->follows_start && sums_up(&run, earlier)) {
		earlier->title = run.title;
		earlier->user = run.user;
		earlier->system = run.system;
		TRY(add_parts(earlier, rows, count, true, file));
		vector_for_each(part, &earlier->parts)
			if (part->is_summary)
				part->duration = earlier->elapsed;
		return NULL;
	}
	if (file->runs.count == MAX_RUNS)
		return error_new(PMUKIT_LIMIT, "more than the limit of %d runs", MAX_RUNS);
	set_durations(&run);
	TRY(vector_push(&file->runs, run));
	run = (struct saved_run){ 0 };
	return NULL;
}

/* Appended runs of -x and -j have nothing between them, but repeat the same rows. */
static struct pmukit_error *find_period(const struct saved_row *rows, size_t count, size_t *period)
{
	/* border[i]: the most rows that both start and end rows[0..i]. */
	AUTO_FREE size_t *border = calloc(count, sizeof(*border));

	TRY_ALLOC(border);
	for (size_t i = 1; i < count; i++) {
		size_t length = border[i - 1];

		while (length && !is_same_row(&rows[i], &rows[length]))
			length = border[length - 1];
		border[i] = length + is_same_row(&rows[i], &rows[length]);
	}
	*period = count - border[count - 1];
	if (!*period || count % *period)
		*period = count;
	return NULL;
}

struct pmukit_error *saved_section_finish(const struct saved_section *section,
                                          struct saved_file *file)
{
	const struct saved_row *rows = section->rows.items;
	size_t count = section->rows.count, period = count;

	if (!count)
		return isnan(section->run.elapsed) ? NULL : add_run(section, rows, 0, file);
	if (!section->is_table && !section->follows_start && isnan(rows->time))
		TRY(find_period(rows, count, &period));
	for (size_t first = 0; first < count; first += period)
		TRY(add_run(section, rows + first, period, file));
	return NULL;
}
