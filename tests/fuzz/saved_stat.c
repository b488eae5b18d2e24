/* Saved output of stat, through to the printed metrics. The input's size picks the options. */
#include "metrics/print.h"
#include "printed.h"
#include <math.h>

#define CSV_COLUMNS 12
#define RANK_COLUMNS 11

static struct platform *platform_for(size_t choice)
{
	/* With no kernel tree, the last ones fall back to the first. */
	static const char *const cpus[] = { "zec12", "power7", "broadwell", "alderlake", "power9" };
	static struct platform *platforms[ARRAY_SIZE(cpus)];
	size_t index = choice % ARRAY_SIZE(cpus);

	if (platforms[index] ||
	    succeeded(platform_open(&(struct platform_options){ .cpu = cpus[index] },
	                            &platforms[index])))
		return platforms[index];
	REQUIRE(index);
	return platforms[index] = platform_for(0);
}

static void check_part(const struct saved_part *part)
{
	REQUIRE(part->place && part->cgroup && !(part->duration < 0));
	vector_for_each(count, &part->counts) {
		REQUIRE(count->event && count->unit && count->line);
		REQUIRE(count->status ? isnan(count->value)
		                      : isfinite(count->value) && count->value >= 0);
		REQUIRE(count->coverage >= 0 && count->coverage <= 1);
	}
}

static void check_file(const struct saved_file *file)
{
	REQUIRE(file->runs.count);
	vector_for_each(run, &file->runs) {
		REQUIRE(run->totals.count && !(run->elapsed < 0) && !isinf(run->elapsed));
		vector_for_each(part, &run->parts)
			check_part(part);
		vector_for_each(total, &run->totals)
			check_part(total);
	}
}

static void print_file(const struct saved_file *file, struct evaluator *evaluator, size_t form)
{
	AUTO(capture_free) struct capture capture = { 0 };
	AUTO(ranks_free) struct ranks ranks = { 0 };
	const struct output output = { form % 3, .stream = capture_start(&capture) };
	const struct metrics_job job = { file, evaluator, false, &output, &(struct notices){ 0 } };
	bool as_ranks = form >= 3 && succeeded(ranks_add(&ranks, "first", file, evaluator)) &&
	                succeeded(ranks_add(&ranks, "second", file, evaluator));

	REQUIRE(succeeded(as_ranks ? ranks_print(&ranks, &output, job.notices)
	                  : output.format == FORMAT_TABLE ? metrics_print_text(&job)
	                                                  : metrics_print_data(&job)));
	if (output.format == FORMAT_TABLE)
		captured_text(&capture);
	else if (output.format == FORMAT_CSV)
		require_csv(&capture, ',', as_ranks ? RANK_COLUMNS : CSV_COLUMNS);
	else
		json_object_put(captured_json(&capture));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *few = "ipc,faults_per_second,cpus_utilized";
	/* The large CPUs are slow, so they get few of the inputs. */
	size_t cpu = size % 31 ? size / 7 % 2 : size / 31;
	const struct string_vector wanted = { &few, size % 11 > 1, 1 };
	const struct evaluator_plan plan = { platform_for(cpu), &wanted, .duration = NAN };
	AUTO_TEXT struct text bytes = { 0 };
	AUTO(saved_file_free) struct saved_file file = { 0 };
	AUTO(evaluator_free) struct evaluator evaluator = { 0 };

	text_add_bytes(&bytes, data, size);
	if (!succeeded(saved_parse(&bytes, "input", size % 13 < 3 ? size % 13 : 0, &file)))
		return 0;
	check_file(&file);
	/* Selecting metrics takes far longer than parsing. */
	if (size % 17 > 5 || !succeeded(evaluator_prepare(&evaluator, &plan, &file)))
		return 0;
	REQUIRE(saved_names_are_those_of(&evaluator.names, &file));
	print_file(&file, &evaluator, size % 6);
	return 0;
}
