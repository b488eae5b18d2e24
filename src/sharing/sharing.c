/* From counted uses to ranked lines with their verdicts. */
#include "sharing/state.h"

/* Less evidence than this is stray samples. */
#define FEWEST_HITM 3
#define FEWEST_TIMER_WRITES 2
/* The lighter kind of sharing is mentioned if it has one part in this many of the weight. */
#define MINOR_KIND_PARTS 10

struct candidate {
	uint32_t line;
	uint64_t weight, address;
};

static enum sharing_basis choose_basis(const struct sharing *sharing)
{
	if (sharing->with_hitm)
		return BASIS_HITM;
	if (sharing->samples_by_method[ACCESS_TIMER])
		return BASIS_TIME;
	if (sharing->samples_by_method[ACCESS_HARDWARE])
		return sharing->with_source ? BASIS_NO_HITM : BASIS_NO_SOURCES;
	return sharing->samples ? BASIS_FIRST_TOUCH : BASIS_NO_SAMPLES;
}

static void add_counts(struct sharing_counts *sum, const struct sharing_counts *counts)
{
	sum->samples += counts->samples;
	sum->reads += counts->reads;
	sum->writes += counts->writes;
	sum->hitm_local += counts->hitm_local;
	sum->hitm_on_chip += counts->hitm_on_chip;
	sum->hitm_other_socket += counts->hitm_other_socket;
	sum->weight += counts->weight;
}

/* Leaves out those that never had company, such as the code that set the data up. */
static struct pmukit_error *gather_uses(const struct sharing *sharing, uint32_t line,
                                        struct use_vector *uses)
{
	uses->count = 0;
	for (uint32_t id = sharing->histories.items[line].first_use; id != NO_USE;
	     id = sharing->uses.items[id].next) {
		const struct line_use *use = &sharing->uses.items[id];

		if (use->concurrent || use->counts.weight)
			TRY(vector_push(uses, *use));
	}
	return NULL;
}

static bool has_enough_returns(const struct sharing *sharing, const struct line_history *history)
{
	if (history->method == ACCESS_HARDWARE)
		return sharing->basis == BASIS_HITM && history->returns >= FEWEST_HITM_RETURNS;
	return sharing->basis == BASIS_TIME && history->returns >= FEWEST_TIMER_RETURNS;
}

/* A HITM proves that the line was written. Without one, a write must have been seen. */
static bool is_contended(const struct sharing *sharing, const struct use_vector *uses,
                         struct candidate *candidate)
{
	uint64_t writes = 0, local = 0;

	vector_for_each(use, uses) {
		candidate->weight += use->counts.weight;
		local += use->counts.hitm_local;
		candidate->address = use->address;
		writes += MIN(use->counts.writes, use->concurrent);
	}
	if (sharing->basis == BASIS_HITM && sharing->ranked_by)
		candidate->weight =
			sharing->ranked_by == HITM_LOCAL ? local : candidate->weight - local;
	return sharing->basis == BASIS_HITM ? candidate->weight >= FEWEST_HITM
	                                    : writes >= FEWEST_TIMER_WRITES;
}

static int compare_candidates(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return COMPARE(b->weight, a->weight)
	               ?: COMPARE(a->address, b->address) ?: COMPARE(a->line, b->line);
}

static int compare_places(const struct line_use *a, const struct line_use *b)
{
	return COMPARE(a->offset, b->offset)
	               ?: strcmp(a->place.object->name, b->place.object->name);
}

static int compare_uses(const void *left, const void *right)
{
	const struct line_use *a = left, *b = right;

	return compare_places(a, b)
	               ?: COMPARE(b->counts.samples, a->counts.samples) ?: COMPARE(a->sequence, b->sequence);
}

static int compare_threads(const void *left, const void *right)
{
	const struct sharing_thread *a = left, *b = right;

	return COMPARE(a->pid, b->pid) ?: COMPARE(a->tid, b->tid);
}

static void settle_threads(struct sharing_threads *threads)
{
	size_t kept = 0;

	vector_sort(threads, compare_threads);
	vector_for_each(thread, threads) {
		if (!kept || compare_threads(thread, &threads->items[kept - 1]))
			threads->items[kept++] = *thread;
		threads->items[kept - 1].writes |= thread->writes;
	}
	threads->count = kept;
}

static int compare_code_names(const void *left, const void *right)
{
	const struct sharing_code *a = left, *b = right;

	return strcmp(a->file ?: "", b->file ?: "")
	               ?: COMPARE(a->line, b->line) ?: strcmp(a->symbol ?: "", b->symbol ?: "");
}

static int compare_code(const void *left, const void *right)
{
	const struct sharing_code *a = left, *b = right;

	return COMPARE(b->samples, a->samples) ?: compare_code_names(a, b);
}

static void settle_code(struct shared_offset *offset)
{
	size_t kept = 0;

	vector_sort(&offset->code, compare_code_names);
	vector_for_each(code, &offset->code) {
		if (kept && !compare_code_names(code, &offset->code.items[kept - 1]))
			offset->code.items[kept - 1].samples += code->samples;
		else
			offset->code.items[kept++] = *code;
	}
	offset->code.count = kept;
	vector_sort(&offset->code, compare_code);
}

/* The innermost line of the program itself: atomic operations are inlined from system headers. */
static struct pmukit_error *name_code(struct analysis *analysis, const struct frame *frame,
                                      struct sharing_code *code)
{
	AUTO_VECTOR struct source_frame_vector sources = { 0 };

	if (frame->location.symbol && !frame->location.symbol->is_unnamed)
		code->symbol = symbol_name(analysis->symbols, frame->location.symbol);
	if (frame->binary)
		TRY(debug_source_frames(analysis->debug, frame->binary, frame->location.address,
		                        &sources));
	vector_for_each(source, &sources) {
		if (!source->file)
			continue;
		code->file = source->file;
		code->line = source->line;
		if (!is_library_source(source->file) && !strstr(source->file, "/usr/lib/"))
			break;
	}
	code->language = language_of_code(
		code->file, frame->location.symbol ? frame->location.symbol->raw_name : NULL);
	return NULL;
}

static enum sharing_verdict heavier_verdict(const uint64_t weights[2])
{
	return weights[SHARING_TRUE] > weights[SHARING_FALSE] ? SHARING_TRUE : SHARING_FALSE;
}

static struct pmukit_error *describe_offset(struct analysis *analysis,
                                            const struct frame_table *frames,
                                            const struct line_use *uses, size_t count,
                                            struct shared_offset *offset)
{
	uint64_t samples_by_verdict[2] = { 0 };

	offset->offset = uses->offset;
	offset->place = uses->place;
	for (const struct line_use *use = uses; use < uses + count; use++) {
		struct sharing_code code = { .samples = use->counts.samples };

		if (!offset->place.field && use->place.field)
			offset->place = use->place;
		offset->size = MAX(offset->size, use->size);
		samples_by_verdict[use->verdict] += use->counts.samples;
		add_counts(&offset->counts, &use->counts);
		TRY(name_code(analysis, &frames->frames.items[use->key.frame], &code));
		TRY(vector_push(&offset->code, code));
		TRY(vector_push(&offset->threads, use->thread));
		vector_last(&offset->threads)->writes = use->counts.writes;
	}
	offset->verdict = heavier_verdict(samples_by_verdict);
	settle_threads(&offset->threads);
	settle_code(offset);
	return NULL;
}

static struct pmukit_error *describe_line(struct sharing *sharing, struct analysis *analysis,
                                          const struct frame_table *frames, struct use_vector *uses,
                                          struct contended_line *line)
{
	uint64_t heaviest = 0;

	TRY(sharing_judge(uses, sharing->line_size));
	vector_sort(uses, compare_uses);
	for (size_t start = 0, end = 0; start < uses->count; start = end) {
		const struct line_use *first = &uses->items[start];

		while (end < uses->count && !compare_places(first, &uses->items[end]))
			end++;
		TRY(vector_push(&line->offsets, (struct shared_offset){ 0 }));

		struct shared_offset *offset = vector_last(&line->offsets);

		TRY(describe_offset(analysis, frames, first, end - start, offset));
		if (!line->object || offset->counts.weight > heaviest) {
			heaviest = offset->counts.weight;
			line->object = offset->place.object;
			line->language = offset->code.items->language;
			line->address = first->address - first->offset;
		}
	}
	vector_for_each(use, uses) {
		add_counts(&line->counts, &use->counts);
		line->weight_by_verdict[use->verdict] += use->counts.weight;
		TRY(vector_push(&line->threads, use->thread));
		vector_last(&line->threads)->writes = use->counts.writes;
	}
	settle_threads(&line->threads);
	line->verdict = heavier_verdict(line->weight_by_verdict);
	line->shows_both =
		line->weight_by_verdict[!line->verdict] * MINOR_KIND_PARTS >= line->counts.weight;
	return sharing_advise(sharing, line);
}

static struct pmukit_error *find_lines(struct sharing *sharing, struct analysis *analysis,
                                       const struct frame_table *frames, size_t limit)
{
	AUTO_VECTOR VECTOR(struct candidate) candidates = { 0 };
	AUTO_VECTOR struct use_vector uses = { 0 };

	TRY(sharing_count_waiting(sharing));
	sharing->basis = choose_basis(sharing);
	sharing->total_weight = sharing->with_hitm ?: sharing->samples_by_method[ACCESS_TIMER];
	for (uint32_t line = 0; line < sharing->histories.count; line++) {
		struct candidate candidate = { .line = line };

		if (!has_enough_returns(sharing, &sharing->histories.items[line]))
			continue;
		TRY(gather_uses(sharing, line, &uses));
		if (is_contended(sharing, &uses, &candidate))
			TRY(vector_push(&candidates, candidate));
	}
	vector_sort(&candidates, compare_candidates);
	sharing->lines_found = candidates.count;
	sharing->is_conclusive = true;
	if (!candidates.count && sharing->basis == BASIS_HITM && sharing->ranked_by) {
		sharing->note =
			"No line has enough HITM of that kind; --display tot takes every kind.";
		return NULL;
	}
	if (!candidates.count)
		return sharing_explain_none(sharing, analysis->header);
	if (limit)
		candidates.count = MIN(candidates.count, limit);
	vector_for_each(candidate, &candidates) {
		TRY(gather_uses(sharing, candidate->line, &uses));
		TRY(vector_push(&sharing->lines, (struct contended_line){ 0 }));
		TRY(describe_line(sharing, analysis, frames, &uses, vector_last(&sharing->lines)));
	}
	return NULL;
}

struct pmukit_error *sharing_read(struct sharing *sharing, struct analysis *analysis,
                                  const struct filter *filter, size_t limit,
                                  struct notices *notices)
{
	sharing->recording_path = analysis->header->path;
	if (!recording_samples(analysis->header, PERF_SAMPLE_TID))
		return error_new(PMUKIT_INVALID,
		                 "%s does not say which thread made each sample; record with "
		                 "`pmukit c2c record`",
		                 sharing->recording_path);
	sharing->line_size = sharing->line_size ?: recorded_line_size(analysis->header);
	TRY(access_stream_run(&sharing->stream, analysis, filter, sharing_count, sharing));
	TRY(find_lines(sharing, analysis, &sharing->stream.frames, limit));
	if (sharing->ranked_by && sharing->basis == BASIS_TIME)
		TRY(notices_add(notices, NOTICE_FALLBACK, NULL,
		                "timer samples tell no local HITM from a remote one, so lines are "
		                "ranked by time"));
	return access_stream_notices(&sharing->stream, sharing->samples, notices);
}

void sharing_free(struct sharing *sharing)
{
	access_stream_free(&sharing->stream);
	vector_for_each(line, &sharing->lines) {
		vector_for_each(offset, &line->offsets) {
			vector_free(&offset->threads);
			vector_free(&offset->code);
		}
		vector_free(&line->offsets);
		vector_free(&line->threads);
	}
	vector_free(&sharing->lines);
	vector_free(&sharing->held);
	free(sharing->buckets);
	vector_free(&sharing->uses);
	vector_free(&sharing->histories);
	intern_table_free(&sharing->use_keys);
	intern_table_free(&sharing->line_keys);
	intern_table_free(&sharing->backing_keys);
	arena_free(&sharing->arena);
}
