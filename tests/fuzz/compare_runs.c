/* What compare takes as saved results, through to the printed verdict. */
#include "base/file.h"
#include "compare/print.h"
#include "compare/store.h"
#include "printed.h"
#include <math.h>
#include <sys/mman.h>

#define CSV_COLUMNS 11

static void check_findings(const struct comparison *comparison)
{
	vector_for_each(finding, &comparison->judgement.findings) {
		const struct change *change = &finding->change;

		REQUIRE(finding->name && finding->unit);
		if (finding->reason) {
			REQUIRE(finding->verdict == CHANGE_UNDECIDED);
			continue;
		}
		REQUIRE(isfinite(change->baseline) && isfinite(change->candidate));
		REQUIRE(change->low <= change->estimate && change->estimate <= change->high);
	}
}

static void print(const struct comparison *comparison, enum output_format format,
                  struct capture *capture)
{
	REQUIRE(succeeded(comparison_print(
		comparison, &(struct output){ format, .stream = capture_start(capture) })));
}

static void check_printing(const struct comparison *comparison, bool as_markdown)
{
	AUTO(capture_free) struct capture text = { 0 }, json = { 0 }, csv = { 0 }, page = { 0 };

	print(comparison, as_markdown ? FORMAT_MARKDOWN : FORMAT_TABLE, &text);
	captured_text(&text);
	print(comparison, FORMAT_JSON, &json);
	json_object_put(captured_json(&json));
	print(comparison, FORMAT_CSV, &csv);
	require_csv(&csv, ',', CSV_COLUMNS);
	print(comparison, FORMAT_HTML, &page);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_CLOSE int fd = memfd_create("runs", MFD_CLOEXEC);
	const char *metric = "ipc";
	char path[32], other_path[32];
	const struct compare_options settings = {
		.metrics = { &metric, size % 5 == 0, 1 },
		.machine.cpu = "zec12",
		.is_gate = size % 3 == 0,
		.wants_causes = true,
		.threshold_percent = 5,
		.confidence_percent = 95,
	};
	AUTO(comparison_free) struct comparison comparison = { .options = &settings };

	REQUIRE(succeeded(file_write_all(fd, data, size, "the input")));
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	memcpy(other_path, path, sizeof(path));
	if (!succeeded(store_load(&comparison.sides, path, &settings)))
		return 0;

	/* A lone command is compared with itself, and that can be no regression. */
	bool is_alone = comparison.sides.list.count == 1;

	if (is_alone)
		REQUIRE(succeeded(store_load(&comparison.sides, other_path, &settings)));
	if (!succeeded(comparison_conclude(&comparison)))
		return 0;
	REQUIRE(!is_alone || comparison.judgement.verdict != CHANGE_SHOWN);
	check_findings(&comparison);
	check_printing(&comparison, size % 2);
	return 0;
}
