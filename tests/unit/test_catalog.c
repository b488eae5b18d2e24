#include "base/file.h"
#include "catalog/imports.h"
#include "catalog/match.h"
#include "check.h"
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

struct file {
	const char *path, *contents;
};

static const struct file kernel_files[] = {
	{ "x86/mapfile.csv", "GenuineIntel-6-(F0|F1),v1,made,core\n" },
	{ "x86/standard.json",
	  "[{'EventName':'STANDARD','EventCode':'0x11','BriefDescription':'a','Errata':'E1'}]" },
	{ "x86/made/virtual-memory.json",
	  "[{'ArchStdEvent':'standard','BriefDescription':'b','UMask':'1'},"
	  "{'EventName':'INST_RETIRED.ANY','EventCode':'0xA','Counter':'Fixed counter 1'},"
	  "{'EventName':'TOPDOWN.ALL','UMask':'0x6','Counter':'37'},"
	  "{'EventName':'OFFCORE','EventCode':'0xB7, 0xBB','UMask':'0x1','MSRIndex':'0x1a6,0x1a7',"
	  " 'MSRValue':'0xffffffffffffffff','Counter':'0,2','CounterHTOff':'4','PEBS':'2',"
	  " 'TakenAlone':'1','SampleAfterValue':'100003','Invert':'0'},"
	  "{'EventName':'TWICE','Unit':'cpu_atom'},{'EventName':'Twice','Unit':'cpu_core'},"
	  "{'EventName':'BOX','Unit':'CBO','Filter':'filter_opc=0x182','ScaleUnit':'6.25e-2MiB'},"
	  "{'MetricName':'rate','MetricExpr':'BOX / 2','ScaleUnit':'100%','MetricGroup':'A;B'}]" },
	{ "x86/board/sys/ddr.json",
	  "[{'EventName':'DDR','Unit':'imx8_ddr','Compat':'i.MX8M[MN]'}]" },
	{ NULL, NULL },
};

static const struct file perfmon_files[] = {
	{ "mapfile.csv", "GenuineIntel-6-F0,V1,/made_metrics.json,metrics,,,\n"
	                 "GenuineIntel-6-F0,V1,/made_core.json,core,,,\n" },
	{ "made_core.json", "{'Events':[{'EventName':'A.B','EventCode':'1'}]}" },
	{ "made_metrics.json",
	  "{'Metrics':[{'MetricName':'M','LegacyName':'metric_M(%)','UnitOfMeasure':'percent',"
	  " 'Events':[{'Name':'A.B:c2:i1:SUP','Alias':'a'},{'Name':'A.B:USER','Alias':'aa'}],"
	  " 'Constants':[{'Name':'HYPERTHREADING_ON','Alias':'smt_on'}],"
	  " 'Formula':'min(a, 1.5) if smt_on else aa',"
	  " 'Threshold':{'Formula':'a > 1 && a < 9',"
	  "  'ThresholdMetrics':[{'Alias':'a','Value':'metric_M(%)'}]}},"
	  "{'MetricName':'Unknown','Formula':'1 ? 2'}]}" },
	{ NULL, NULL },
};

static char root[] = "/tmp/pmukit-catalog-XXXXXX";

static void read_files(struct tree *tree, const char *name, const struct file *files)
{
	for (const struct file *file = files; file->path; file++) {
		char *path = arena_printf(&tree->arena, "%s/%s/%s", root, name, file->path);

		for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
			*slash = '\0';
			mkdir(path, 0700);
		}
		assert_ok(file_replace(path, file->contents, strlen(file->contents)));
	}
	assert_ok(tree_read(tree, arena_printf(&tree->arena, "%s/%s", root, name)));
}

static void compile_kernel_files(struct text *file)
{
	AUTO(tree_free) struct tree tree = { 0 };

	read_files(&tree, "kernel", kernel_files);
	assert_int_equal(tree.findings.count, 0);
	assert_ok(tree_compile(&tree, "test", 0, file));
}

static struct pmukit_error *open_compiled(const struct text *file, struct catalog **catalog)
{
	char path[sizeof(root) + 16];

	snprintf(path, sizeof(path), "%s/compiled", root);
	unlink(path);

	FILE *out = fopen(path, "w");

	assert_non_null(out);
	assert_int_equal(fwrite(file->data, 1, file->length, out), file->length);
	fclose(out);
	setenv("PMUKIT_CATALOG", path, 1);
	return catalog_open_installed(catalog);
}

static struct catalog_event only_event(const struct catalog_model *model, const char *name)
{
	struct catalog_event event, other;
	size_t position = 0;

	assert_true(catalog_next_event_named(model, name, &position, &event));
	assert_false(catalog_next_event_named(model, name, &position, &other));
	return event;
}

static void assert_terms(const struct catalog_event *event, const char *expected)
{
	AUTO_TEXT struct text terms = { 0 };

	for (size_t i = 0; i < event->term_count; i++) {
		text_separate(&terms, ",");
		text_printf(&terms, "%s=%llx", event->terms[i].field,
		            (unsigned long long)event->terms[i].value);
	}
	assert_string_equal(text_string(&terms), expected);
}

TEST(entries_survive_compiling)
{
	AUTO_TEXT struct text file = { 0 };
	AUTO_POINTER(catalog_free) struct catalog *catalog = NULL;
	AUTO_VECTOR struct catalog_metric_vector metrics = { 0 };
	const struct catalog_model *model;

	compile_kernel_files(&file);
	assert_ok(open_compiled(&file, &catalog));
	assert_ok(catalog_model_for_cpu(catalog, ARCH_X86, "GenuineIntel-6-F2-0", &model));
	assert_null(model);
	assert_ok(catalog_model_for_cpu(catalog, ARCH_X86, "GenuineIntel-6-F1-0", &model));
	assert_string_equal(catalog_model_name(model), "made");

	struct catalog_event event = only_event(model, "offcore");

	assert_terms(&event, "event=b7,umask=1,offcore_rsp=ffffffffffffffff");
	assert_string_equal(event.topic, "virtual memory");
	assert_true(event.general_counters == 5 && event.general_counters_smt_off == 16);
	assert_true(event.precise == 2 && event.taken_alone && event.period == 100003);
	event = only_event(model, "Standard");
	assert_terms(&event, "event=11");
	assert_string_equal(event.description, "b");
	assert_string_equal(event.errata, "E1");
	event = only_event(model, "inst_retired.any");
	assert_terms(&event, "event=c0");
	assert_int_equal(event.fixed_counters, BIT(0));
	assert_int_equal(only_event(model, "topdown.all").fixed_counters, BIT(5));
	event = only_event(model, "box");
	assert_terms(&event, "event=0,filter_opc=182");
	assert_string_equal(event.pmu, "uncore_cbox");
	assert_true(event.scale == 0.0625 && !strcmp(event.unit, "MiB"));

	size_t position = 0, count = 0;

	while (catalog_next_event_named(model, "twice", &position, &event))
		count++;
	assert_int_equal(count, 2);
	assert_ok(catalog_metrics(model, &metrics));
	assert_int_equal(metrics.count, 1);
	vector_for_each(metric, &metrics)
		assert_true(metric->scale == 100 && !strcmp(metric->formula, "BOX / 2"));
	assert_ok(catalog_system_model(catalog, ARCH_X86, &model));
	event = only_event(model, "ddr");
	assert_true(catalog_event_is_on(&event, "imx8_ddr0", "i.MX8MN"));
	assert_false(catalog_event_is_on(&event, "imx8_ddr0", "i.MX8MNX"));
}

/* The bytes of every string that the catalog hands out. */
static size_t read_everything(struct catalog *catalog)
{
	AUTO_VECTOR struct catalog_model_vector models = { 0 };
	AUTO_VECTOR struct catalog_event_vector events = { 0 };
	AUTO_VECTOR struct catalog_metric_vector metrics = { 0 };
	const struct catalog_model *found;
	struct catalog_event named;
	size_t total = 0;

	pmukit_error_free(catalog_model_for_cpu(catalog, ARCH_X86, "GenuineIntel-6-F1-0", &found));
	pmukit_error_free(catalog_models(catalog, &models));
	vector_for_each(model, &models) {
		pmukit_error_free(catalog_events(*model, &events));
		pmukit_error_free(catalog_metrics(*model, &metrics));
		for (size_t at = 0; catalog_next_event_named(*model, "twice", &at, &named);)
			total += strlen(named.pmu);
	}
	vector_for_each(event, &events) {
		total += strlen(event->name) + strlen(event->description);
		for (size_t i = 0; i < event->term_count; i++)
			total += strlen(event->terms[i].field);
	}
	vector_for_each(metric, &metrics)
		total += strlen(metric->formula);
	return total;
}

/* With the index's checksum made right again, only the bounds checks stand in the way. */
TEST(no_damaged_byte_crashes_the_reader)
{
	AUTO_TEXT struct text file = { 0 };
	size_t refused = 0, read = 0;

	compile_kernel_files(&file);

	struct stored_header *header = (struct stored_header *)file.data;
	size_t start = offsetof(struct stored_header, body_checksum);
	size_t end = le32toh(header->index_size);

	for (size_t i = 0; i < file.length; i++) {
		AUTO_POINTER(catalog_free) struct catalog *catalog = NULL;

		file.data[i] = (char)~file.data[i];
		header->index_checksum = htole64(stored_checksum(file.data + start, end - start));

		struct pmukit_error *error = open_compiled(&file, &catalog);

		refused += error != NULL;
		read += !error && read_everything(catalog) > 0;
		pmukit_error_free(error);
		file.data[i] = (char)~file.data[i];
	}
	assert_true(refused > 20 && read > file.length / 2);
}

TEST(intels_formulas_become_the_kernels)
{
	AUTO(tree_free) struct tree tree = { 0 };

	read_files(&tree, "perfmon", perfmon_files);

	const struct tree_model *model = tree_find_model(&tree, ARCH_X86, "made");
	const struct catalog_metric *metric = &model->metrics.items[0].metric;

	assert_int_equal(model->metrics.count, 1);
	assert_string_equal(metric->formula,
	                    "min(cpu@A.B\\,cmask\\=2\\,inv\\=1@k, 1.5) if #smt_on else A.B:u");
	assert_string_equal(metric->threshold, "M > 1 & M < 9");
	assert_string_equal(metric->unit, "%");
	assert_int_equal(tree.findings.count, 1);
}

static void assert_tree_terms(const struct tree_model *model, const char *name, const char *terms)
{
	const struct catalog_event *event = tree_find_event(model, name);

	assert_non_null(event);
	assert_terms(event, terms);
}

TEST(intels_extended_masks_and_filters)
{
	static const struct file files[] = {
		{ "mapfile.csv", "GenuineIntel-6-F0,V1,/made_uncore.json,uncore,,,\n" },
		{ "made_uncore.json",
		  "[{'EventName':'WIDE','Unit':'CHA','EventCode':'0x35','UMask':'0x01','UMaskExt':'"
		  "0xC817FE'},"
		  "{'EventName':'PORT','Unit':'IIO','EventCode':'0x83','UMask':'0x04',"
		  " 'UMaskExt':'0x70010','PortMask':'0x01','FCMask':'0x07'},"
		  "{'EventName':'SECOND','Unit':'CHA','EventCode':'0x35','Filter':'Filter1',"
		  " 'FILTER_VALUE':'0x40433'},"
		  "{'EventName':'UNSET','Unit':'CHA','EventCode':'1','Filter':'Filter1','FILTER_"
		  "VALUE':'0'},"
		  "{'EventName':'FIRST','Unit':'CHA','Filter':'Filter0','FILTER_VALUE':'1'},"
		  "{'EventName':'LONG','Unit':'CHA','Filter':'Filter1','FILTER_VALUE':'0x100000000'"
		  "},"
		  "{'EventName':'WIDEST','Unit':'CHA','UMaskExt':'0x100000000000000'}]" },
		{ NULL, NULL },
	};
	AUTO(tree_free) struct tree tree = { 0 };

	read_files(&tree, "uncore", files);

	const struct tree_model *model = tree_find_model(&tree, ARCH_X86, "made");

	assert_tree_terms(model, "WIDE", "event=35,umask=c817fe01");
	assert_tree_terms(model, "PORT", "event=83,umask=4,ch_mask=1,fc_mask=7");
	assert_tree_terms(model, "SECOND", "event=35,config1=4043300000000");
	assert_tree_terms(model, "UNSET", "event=1");
	assert_int_equal(model->events.count, 4);
	assert_int_equal(tree.findings.count, 3);
	assert_int_equal(tree.findings.items[0].kind, FINDING_SKIPPED);
	assert_int_equal(tree.findings.items[1].kind, FINDING_SKIPPED);
	assert_int_equal(tree.findings.items[2].severity, SEVERITY_WARNING);
}

TEST(an_underlay_keeps_what_the_kernels_files_leave_out)
{
	static const struct file later_files[] = {
		{ "x86/made/cache.json",
		  "[{'EventName':'OFFCORE','EventCode':'1','Counter':'0,2'}]" },
		{ NULL, NULL },
	};
	AUTO(tree_free) struct tree earlier = { 0 };
	AUTO(tree_free) struct tree later = { 0 };

	read_files(&earlier, "kernel", kernel_files);
	read_files(&later, "later", later_files);
	assert_ok(tree_underlay(&later, &earlier));

	const struct catalog_event *event =
		tree_find_event(tree_find_model(&later, ARCH_X86, "made"), "OFFCORE");

	assert_terms(event, "event=1");
	assert_true(event->taken_alone);
	assert_int_equal(event->general_counters_smt_off, BIT(4));
}

TEST(a_catalog_in_use_outlives_its_files)
{
	AUTO_POINTER(catalog_free) struct catalog *catalog = NULL;
	AUTO_VECTOR struct string_vector imports = { 0 };
	AUTO(tree_free) struct tree tree = { 0 };
	AUTO_TEXT struct text file = { 0 };
	const char *installed = arena_printf(&tree.arena, "%s/installed", root);
	const struct catalog_model *model;

	compile_kernel_files(&file);
	assert_ok(file_replace(installed, file.data, file.length));
	setenv("PMUKIT_CATALOG", installed, 1);
	setenv("XDG_DATA_HOME", root, 1);
	read_files(&tree, "perfmon", perfmon_files);
	assert_ok(import_store(&tree, root));
	assert_ok(imports_list(&tree.arena, &imports));
	assert_ok(catalog_open(&catalog));

	assert_ok(file_replace(installed, "", 0));
	vector_for_each(import, &imports)
		assert_int_equal(truncate(*import, 0), 0);
	assert_ok(catalog_model_named(catalog, ARCH_X86, "made", &model));
	assert_int_equal(only_event(model, "A.B").terms->value, 1);
	assert_int_equal(only_event(model, "STANDARD").terms->value, 0x11);
}

TEST(costly_patterns_are_refused)
{
	static const char *const cheap[] = {
		"0x[[:xdigit:]]+-0x[[:xdigit:]]{16}-0x[[:xdigit:]]+",
		"^A(-[0-9]+)?$",
		"(434|436).*",
		"[^$(]{1,100}",
		"[]{^]",
		"A(|B)\\.",
	};
	static const char *const costly[] = {
		"(a{99}){99}",
		"(abcdefgh){40}",
		"a{,999}",
		"((a|)*)*",
		"(a|){9}",
		"a**",
		"(a+b)+",
		"(^|$)a",
		"a\\b",
		"(a)\\1",
		"a?b?c?d?e?f?g?h?i?",
		"(|)(|)(|)(|)(|)",
		"a)(b{300}",
	};

	array_for_each(pattern, cheap)
		if (!regex_is_valid(*pattern))
			fail_msg("%s is refused", *pattern);
	array_for_each(pattern, costly)
		if (regex_is_valid(*pattern))
			fail_msg("%s is taken", *pattern);
}

TEST(mapfile_rules)
{
	static const char zec12[] = "^IBM.282[78].*[13]\\.[1-5].[[:xdigit:]]+$";
	static const struct {
		const char *pattern, *cpu_id;
		enum arch arch;
		bool matches;
	} cases[] = {
		{ "GenuineIntel-6-(3D|47)", "GenuineIntel-6-47-1", ARCH_X86, true },
		{ "GenuineIntel-6-(3D|47)", "GenuineIntel-6-3D", ARCH_X86, true },
		{ "GenuineIntel-6-(3D|47)", "GenuineIntel-6-4-7", ARCH_X86, false },
		{ "GenuineIntel-6-3", "GenuineIntel-6-3D-4", ARCH_X86, false },
		{ "GenuineIntel-6-(1)?3D", "GenuineIntel-6-3D-4", ARCH_X86, true },
		{ "GenuineIntel-6-1?3D", "GenuineIntel-6-3D-4", ARCH_X86, true },
		{ "Other-1-(2|3)|GenuineIntel-6-3D", "GenuineIntel-6-3D-4", ARCH_X86, true },
		{ "GenuineIntel-6-55-[01234]", "GenuineIntel-6-55-4", ARCH_X86, true },
		{ "GenuineIntel-6-55-[01234]", "GenuineIntel-6-55-7", ARCH_X86, false },
		{ "AuthenticAMD-23-([12][0-9A-F]|[0-9A-F])", "AuthenticAMD-23-8-2", ARCH_X86,
		  true },
		{ "AuthenticAMD-23-([12][0-9A-F]|[0-9A-F])", "AuthenticAMD-23-31-0", ARCH_X86,
		  false },
		{ "0x004[bcd][[:xdigit:]]{4}", "0x004d0200", ARCH_POWERPC, true },
		{ "0x004[bcd][[:xdigit:]]{4}", "0x004e0200", ARCH_POWERPC, false },
		{ "0x00000000410fd0c0", "0x00000000413fd0c1", ARCH_ARM64, true },
		{ "0x00000000411fd0c0", "0x00000000410fd0c5", ARCH_ARM64, false },
		{ "0x00000000410fd0c0", "0x00000000410fd0d0", ARCH_ARM64, false },
		{ zec12, "IBM,2827,743,H43,1.3,000f", ARCH_S390, true },
		{ zec12, "IBM,2827,743,H43", ARCH_S390, true },
		{ zec12, "IBM,2828", ARCH_S390, true },
		{ zec12, "IBM,2964", ARCH_S390, false },
		{ zec12, "IBM,2827,743,H43,2.9,000f", ARCH_S390, false },
		{ "282[78]", "IBM,2827,743,H43,1.3,000f", ARCH_S390, true },
		{ "282[78]", "IBM,2827", ARCH_S390, true },
		{ "0x.*", "0x00000000000000000000000000000000000000000000000000000000000000",
		  ARCH_RISCV, true },
		{ "0x.*", "0x000000000000000000000000000000000000000000000000000000000000000",
		  ARCH_RISCV, false },
		{ "282[78]", "IBM,2964,2827", ARCH_S390, false },
	};

	array_for_each(row, cases)
		if (cpu_id_matches(row->arch, row->pattern, row->cpu_id) != row->matches)
			fail_msg("%s against %s", row->cpu_id, row->pattern);
}

TEST(events_find_their_pmus)
{
	struct catalog_event event = { .pmu = "uncore_imc", .compat = "" };

	assert_true(catalog_event_is_on(&event, "uncore_imc", ""));
	assert_true(catalog_event_is_on(&event, "uncore_imc_12", ""));
	assert_false(catalog_event_is_on(&event, "uncore_imc_free_running_0", ""));
	event.pmu = "uncore_ch";
	assert_false(catalog_event_is_on(&event, "uncore_cha", ""));
	event.pmu = "hisi_sccl,ddrc";
	assert_true(catalog_event_is_on(&event, "hisi_sccl1_ddrc2", ""));
	assert_false(catalog_event_is_on(&event, "hisi_sccl1_hha2", ""));
}

static int remove_path(const char *path, const struct stat *status __attribute__((unused)),
                       int kind __attribute__((unused)), struct FTW *walk __attribute__((unused)))
{
	return remove(path);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(entries_survive_compiling),
		cmocka_unit_test(no_damaged_byte_crashes_the_reader),
		cmocka_unit_test(intels_formulas_become_the_kernels),
		cmocka_unit_test(intels_extended_masks_and_filters),
		cmocka_unit_test(an_underlay_keeps_what_the_kernels_files_leave_out),
		cmocka_unit_test(a_catalog_in_use_outlives_its_files),
		cmocka_unit_test(costly_patterns_are_refused),
		cmocka_unit_test(mapfile_rules),
		cmocka_unit_test(events_find_their_pmus),
	};

	if (!mkdtemp(root))
		return 1;

	int failures = cmocka_run_group_tests(tests, NULL, NULL);

	return nftw(root, remove_path, 8, FTW_DEPTH | FTW_PHYS) != 0 || failures;
}
