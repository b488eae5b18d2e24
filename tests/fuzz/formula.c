/* A user's metrics file, or one formula for such a file: parsed, bound and evaluated. */
#include "events.h"
#include "metric/names.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	/* CPUs with few metrics of their own: loading those would take most of the time. */
	static const char *const cpus[] = { "power7", "zec12", "knightslanding", "lunarlake" };
	static struct platform *platforms[ARRAY_SIZE(cpus)];
	AUTO_FREE char *text = fuzz_string(data, size);
	AUTO_VECTOR struct string_vector names = { 0 };
	AUTO_ARENA struct arena arena = { 0 };
	AUTO_TEXT struct text file = { 0 };
	size_t cpu = size % ARRAY_SIZE(cpus);

	if (!platforms[cpu]) {
		REQUIRE(setenv("XDG_CONFIG_HOME", fuzz_folder(), 1) == 0);
		REQUIRE(succeeded(platform_open(&(struct platform_options){ .cpu = cpus[cpu] },
		                                &platforms[cpu])));
	}
	if (succeeded(formula_names(text, &arena, &names)))
		text_printf(&file, "[m]\ngroups = mine\nthreshold = m > 1\nformula = ");
	text_add_bytes(&file, data, size);
	fuzz_file("pmukit/metrics.txt", text_string(&file), file.length);
	use_metrics(platforms[cpu], strstr(text, "TopdownL") ? NULL : "mine");
	return 0;
}
