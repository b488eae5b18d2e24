/*
 * A tree of vendors' files: read, checked, compiled and used. A line "== NAME" starts each file.
 * With a mapfile.csv at its top, it is one of Intel's or one architecture's.
 */
#include "catalog/check.h"
#include "catalog/imports.h"
#include "events.h"
#include "metric/names.h"
#include "model/widths.h"

static const char *const files[] = {
	"mapfile.csv",
	"made_core.json",
	"made_uncore.json",
	"made_metrics.json",
	"made/events.json",
	"x86/mapfile.csv",
	"x86/made/events.json",
	"x86/broadwell/events.json",
	"arm64/mapfile.csv",
	"arm64/standard.json",
	"arm64/maker/made/events.json",
	"arm64/maker/sys/events.json",
	"powerpc/mapfile.csv",
	"powerpc/made/events.json",
	"s390/mapfile.csv",
	"s390/made/events.json",
	"riscv/mapfile.csv",
	"riscv/made/events.json",
};

static void require_same_events(const struct tree *tree)
{
	AUTO_POINTER(catalog_free) struct catalog *catalog = NULL;

	REQUIRE(succeeded(catalog_open_installed(&catalog)));
	vector_for_each(written, &tree->models) {
		AUTO_VECTOR struct catalog_event_vector events = { 0 };
		const struct catalog_model *model;

		REQUIRE(succeeded(
			catalog_model_named(catalog, (*written)->arch, (*written)->name, &model)));
		REQUIRE(model && succeeded(catalog_events(model, &events)));
		REQUIRE(events.count == (*written)->events.count);
		for (size_t i = 0; i < events.count; i++) {
			const struct catalog_event *event = &(*written)->events.items[i].event;
			struct catalog_event found;
			size_t position = 0;

			REQUIRE(!strcmp(events.items[i].name, event->name));
			REQUIRE(events.items[i].term_count == event->term_count);
			REQUIRE(events.items[i].terms->value == event->terms->value);
			REQUIRE(catalog_next_event_named(model, event->name, &position, &found));
		}
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct cpu_knowledge knowledge = { family_field_width, family_has_alias,
		                                        formula_names };
	static struct catalog *installed;
	AUTO(tree_free) struct tree tree = { 0 };
	AUTO_TEXT struct text compiled = { 0 };

	if (!installed)
		REQUIRE(succeeded(catalog_open_installed(&installed)));
	array_for_each(file, files)
		place_section(data, size, "tree", *file);
	if (!succeeded(tree_read(&tree, arena_printf(&tree.arena, "%s/tree", fuzz_folder()))) ||
	    !succeeded(tree_check(&tree, installed, &knowledge)))
		return 0;
	REQUIRE(succeeded(tree_compile(&tree, "fuzz", 0, &compiled)));
	use_catalog(compiled.data, compiled.length);
	require_same_events(&tree);
	return 0;
}
