#include "saved/runs.h"

#include "base/scan.h"
#include <math.h>
#include <string.h>

/* A summary differs from the sum of its intervals by their rounding. */
#define SUMMARY_TOLERANCE 0.01
#define PRINTED_PRECISION 0.01

struct index {
	struct intern_table keys;
	VECTOR(size_t) values;
};

static void index_free(struct index *index)
{
	intern_table_free(&index->keys);
	vector_free(&index->values);
}

/* Finds the value under three words. A new one starts as `initial`. */
static struct pmukit_error *index_at(struct index *index, const uintptr_t key[static 3],
                                     size_t initial, size_t **value)
{
	uint32_t id;

	TRY(intern_add(&index->keys, key, 3 * sizeof(*key), &id));
	if (id >= index->values.count)
		TRY(vector_push(&index->values, initial));
	*value = &index->values.items[id];
	return NULL;
}

#define KEY(a, b, c) ((const uintptr_t[]){ (uintptr_t)(a), (uintptr_t)(b), (uintptr_t)(c) })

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
	intern_table_free(&file->strings);
}

const struct saved_count *saved_find(const struct saved_part *part, const char *event)
{
	const struct saved_count *best = NULL;

	vector_for_each(count, &part->counts)
		if (!strcmp(count->event, event) &&
		    (!best ||
		     (!count->status && (best->status || count->coverage > best->coverage))))
			best = count;
	return best;
}

static struct pmukit_error *add_parts(struct saved_run *run, const struct row *rows, size_t count,
                                      bool as_summary)
{
	AUTO(index_free) struct index parts = { 0 };
	double start = 0, end = 0;

	for (const struct row *row = rows; row < rows + count; row++) {
		bool is_summary = as_summary || row->is_summary;
		size_t *part;

		if (row->time > end) {
			start = end;
			end = row->time;
			index_free(&parts);
			parts = (struct index){ 0 };
		}
		TRY(index_at(&parts, KEY(is_summary, row->place, row->cgroup), run->parts.count,
		             &part));
		if (*part == run->parts.count)
			TRY(vector_push(&run->parts, (struct saved_part){
							     .time = row->time,
							     .is_summary = is_summary,
							     .place = row->place,
							     .cgroup = row->cgroup,
							     .duration = end - start,
						     }));
		TRY(vector_push(&run->parts.items[*part].counts, row->count));
	}
	return NULL;
}

/* It is <not counted> only because its task did not run: there is no time to extrapolate to. */
static bool is_idle(const struct saved_count *count)
{
	return count->status == SAVED_NOT_COUNTED && count->coverage == 1;
}

static void add_count(struct saved_count *sum, const struct saved_count *count)
{
	if (is_idle(count))
		return;
	if (is_idle(sum) || (count->status && !sum->status)) {
		*sum = *count;
	} else {
		sum->value += count->value;
		sum->coverage = MIN(sum->coverage, count->coverage);
	}
	sum->spread = NAN;
}

static bool is_duration(const struct saved_count *count)
{
	return skip_prefix(count->event, "duration_time");
}

struct summation {
	struct index totals;  /* By cgroup. */
	struct index sums;    /* By total, event and which of the event's repeats. */
	struct index reached; /* With the same key: the last interval that had it, from 1. */
};

static void summation_free(struct summation *summation)
{
	index_free(&summation->totals);
	index_free(&summation->sums);
	index_free(&summation->reached);
}

static struct pmukit_error *add_to_total(struct saved_run *run, const struct saved_part *part,
                                         size_t interval, struct summation *summation)
{
	AUTO(index_free) struct index repeats = { 0 };
	size_t *which, *repeat, *place, *reached;

	TRY(index_at(&summation->totals, KEY(part->cgroup, 0, 0), run->totals.count, &which));
	if (*which == run->totals.count)
		TRY(vector_push(
			&run->totals,
			(struct saved_part){ .time = NAN, .place = "", .cgroup = part->cgroup }));

	struct saved_part *total = &run->totals.items[*which];

	vector_for_each(count, &part->counts) {
		TRY(index_at(&repeats, KEY(count->event, 0, 0), 0, &repeat));
		TRY(index_at(&summation->sums, KEY(*which, count->event, *repeat),
		             total->counts.count, &place));
		TRY(index_at(&summation->reached, KEY(*which, *place, 0), 0, &reached));
		++*repeat;
		if (*place == total->counts.count)
			TRY(vector_push(&total->counts, *count));
		else if (*reached != interval || !is_duration(count))
			add_count(&total->counts.items[*place], count);
		/* It stays behind for good once an interval lacks it. */
		if (*reached + 1 == interval)
			*reached = interval;
	}
	return NULL;
}

/* A sum that lacks an interval, as in a file that was cut, would pass for the whole run's. */
static struct pmukit_error *drop_partial_sums(struct saved_run *run, size_t intervals,
                                              struct summation *summation)
{
	vector_for_each(total, &run->totals) {
		vector_for_each(sum, &total->counts) {
			size_t *reached;

			TRY(index_at(&summation->reached,
			             KEY(total - run->totals.items, sum - total->counts.items, 0),
			             0, &reached));
			if (*reached != intervals && !sum->status)
				*sum = (struct saved_count){
					sum->event, sum->unit, SAVED_NOT_COUNTED, NAN,
					0,          NAN,       sum->line
				};
		}
	}
	return NULL;
}

static struct pmukit_error *add_totals(struct saved_run *run)
{
	AUTO(summation_free) struct summation summation = { 0 };
	size_t interval = 0;
	double time = -1;

	vector_for_each(part, &run->parts) {
		/* A summary alone is all that there is to add up. */
		if (part->is_summary && !run->parts.items->is_summary)
			continue;
		if (!interval || part->time > time)
			interval++;
		time = part->time;
		TRY(add_to_total(run, part, interval, &summation));
	}
	/* perf leaves out the threads that counted nothing. */
	if (run->split != SAVED_BY_THREAD)
		TRY(drop_partial_sums(run, interval, &summation));
	if (!run->totals.count)
		TRY(vector_push(&run->totals,
		                (struct saved_part){ .time = NAN, .place = "", .cgroup = "" }));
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
		if (isnan(run->elapsed) && is_duration(count) && count->value > 0)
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
		    (sum->coverage == 1 && !is_duration(count) &&
		     fabs(count->value - sum->value) >
		             SUMMARY_TOLERANCE * sum->value +
		                     PRINTED_PRECISION * (double)earlier->parts.count))
			return false;
	}
	return true;
}

static struct pmukit_error *add_run(const struct section *section, const struct row *rows,
                                    size_t count, struct saved_file *file)
{
	AUTO(run_free) struct saved_run run = section->run;
	struct saved_run *earlier = file->runs.count ? vector_last(&file->runs) : NULL;

	TRY(add_parts(&run, rows, count, false));
	TRY(add_totals(&run));
	if (earlier && !section->follows_start && sums_up(&run, earlier)) {
		earlier->title = run.title;
		earlier->user = run.user;
		earlier->system = run.system;
		TRY(add_parts(earlier, rows, count, true));
		vector_for_each(part, &earlier->parts)
			if (part->is_summary)
				part->duration = earlier->elapsed;
		return NULL;
	}
	set_durations(&run);
	TRY(vector_push(&file->runs, run));
	run = (struct saved_run){ 0 };
	return NULL;
}

static bool is_same_row(const struct row *a, const struct row *b)
{
	return a->count.event == b->count.event && a->place == b->place && a->cgroup == b->cgroup;
}

/* Appended runs of -x and -j have nothing between them, but repeat the same rows. */
static struct pmukit_error *find_period(const struct row *rows, size_t count, size_t *period)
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

struct pmukit_error *section_finish(const struct section *section, struct saved_file *file)
{
	const struct row *rows = section->rows.items;
	size_t count = section->rows.count, period = count;

	if (!count)
		return isnan(section->run.elapsed) ? NULL : add_run(section, rows, 0, file);
	if (!section->is_table && !section->follows_start && isnan(rows->time))
		TRY(find_period(rows, count, &period));
	for (size_t first = 0; first < count; first += period)
		TRY(add_run(section, rows + first, period, file));
	return NULL;
}
