#include "base/scan.h"
#include "check.h"
#include "model/family.h"
#include "model/widths.h"

#define CACHE_EVENT(cache, operation, result) \
	.type = PERF_TYPE_HW_CACHE, .config = PERF_COUNT_HW_CACHE_##cache | \
	                                      PERF_COUNT_HW_CACHE_OP_##operation << 8 | \
	                                      PERF_COUNT_HW_CACHE_RESULT_##result << 16
#define GENERIC_EVENT(name) .type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_##name
#define RAW(code) .type = PERF_TYPE_RAW, .config = (code)

static struct platform *open_cpu(const char *cpu, const struct source_vector **sources)
{
	struct platform *platform;

	assert_ok(platform_open(&(struct platform_options){ .cpu = cpu }, &platform));
	assert_ok(platform_sources(platform, sources));
	return platform;
}

static struct hardware_event map(const char *cpu, const struct perf_event_attr *attr)
{
	const struct source_vector *sources;
	AUTO_POINTER(platform_free) struct platform *platform = open_cpu(cpu, &sources);
	struct hardware_event hardware;

	source_map_event(platform, &sources->items[0], attr, &hardware);
	return hardware;
}

#define MAP(cpu, ...) map(cpu, &(struct perf_event_attr){ __VA_ARGS__ })

#define assert_maps(result, code_, extra_) \
	do { \
		struct hardware_event mapped_ = (result); \
		assert_int_equal(mapped_.status, HARDWARE_MAPPED); \
		assert_int_equal(mapped_.code, code_); \
		assert_int_equal(mapped_.extra, extra_); \
	} while (0)

#define assert_refused(result, part) \
	do { \
		struct hardware_event refused_ = (result); \
		assert_int_equal(refused_.status, HARDWARE_REFUSED); \
		check_contains(refused_.reason, part); \
	} while (0)

TEST(haswell_and_broadwell_have_their_own_offcore_masks)
{
	assert_maps(MAP("haswell", CACHE_EVENT(LL, READ, ACCESS)), 0x1b7, 0x10001);
	assert_maps(MAP("haswell", CACHE_EVENT(LL, READ, MISS)), 0x1b7, 0x3fb8400001);
	assert_maps(MAP("haswell", CACHE_EVENT(NODE, WRITE, ACCESS)), 0x1b7, 0x1f80400002);
	assert_maps(MAP("broadwell", CACHE_EVENT(LL, READ, MISS)), 0x1b7, 0x1fbc000001);
	assert_maps(MAP("broadwellx", CACHE_EVENT(LL, WRITE, MISS)), 0x1b7, 0x1fbc000002);
	assert_maps(MAP("broadwellde", CACHE_EVENT(NODE, READ, ACCESS)), 0x1b7, 0x1f84000001);
	assert_maps(MAP("GenuineIntel-6-47", CACHE_EVENT(NODE, WRITE, MISS)), 0x1b7, 0x1fb8000002);
	assert_maps(MAP("broadwell", CACHE_EVENT(L1D, READ, MISS)), 0x151, 0);
	assert_int_equal(MAP("broadwell", CACHE_EVENT(L1D, WRITE, MISS)).status, HARDWARE_ABSENT);
}

TEST(no_table_means_unknown)
{
	assert_int_equal(MAP("goldmont", CACHE_EVENT(LL, READ, MISS)).status, HARDWARE_UNKNOWN);
	assert_int_equal(MAP("GenuineIntel-6-FF", GENERIC_EVENT(REF_CPU_CYCLES)).status,
	                 HARDWARE_UNKNOWN);
	assert_maps(MAP("GenuineIntel-6-FF", GENERIC_EVENT(CPU_CYCLES)), 0x3c, 0);
	assert_int_equal(MAP("0x003e0000", GENERIC_EVENT(CPU_CYCLES)).status, HARDWARE_UNKNOWN);
	assert_int_equal(MAP("0x1-0x2-0x3", GENERIC_EVENT(CPU_CYCLES)).status, HARDWARE_UNKNOWN);
	assert_int_equal(MAP("0x7f0fd000", GENERIC_EVENT(BUS_CYCLES)).status, HARDWARE_UNKNOWN);
}

TEST(numbers_outside_the_tables_are_absent)
{
	assert_int_equal(MAP("power8", .type = PERF_TYPE_HARDWARE, .config = 99).status,
	                 HARDWARE_ABSENT);
	assert_int_equal(MAP("power8", .type = PERF_TYPE_HW_CACHE, .config = 0xffffff).status,
	                 HARDWARE_ABSENT);
}

TEST(precise_cycles_are_replaced)
{
	assert_maps(MAP("broadwell", GENERIC_EVENT(CPU_CYCLES), .precise_ip = 2), 0x108001c2, 0);
	assert_maps(MAP("broadwell", RAW(0x3c), .precise_ip = 3), 0x108001c0, 0);
	assert_maps(MAP("broadwell", RAW(0x13c), .precise_ip = 1), 0x13c, 0);
	assert_maps(MAP("skylake", RAW(0x3c), .precise_ip = 1), 0x108000c0, 0);
	assert_maps(MAP("icelake", RAW(0x3c), .precise_ip = 3), 0x3c, 0);
}

TEST(extra_registers_take_only_their_valid_bits)
{
	assert_maps(MAP("broadwell", RAW(0x1bb), .config1 = 0x3fffff8fff), 0x1bb, 0x3fffff8fff);
	assert_refused(MAP("broadwell", RAW(0x1b7), .config1 = 0x1001), "no bits 0x1000");
	assert_refused(MAP("broadwell", RAW(0x1cd), .config1 = 0x10000), "load latency");
	assert_maps(MAP("broadwell", RAW(0xc0), .config1 = 5), 0xc0, 0);
}

TEST(transactions_and_periods_are_checked)
{
	assert_maps(MAP("broadwell", RAW(0x30000003c)), 0x30000003c, 0);
	assert_refused(MAP("broadwell", RAW(0x10020003c)), "with any");
	assert_refused(MAP("broadwell", RAW(0x10000003c), .precise_ip = 1), "precise");
	assert_refused(MAP("broadwell", RAW(0x30000003c), .sample_period = 0x7ffffffe), "period");
	assert_refused(MAP("broadwell", RAW(0x30000003c), .sample_freq = 99, .freq = 1), "period");
	assert_refused(MAP("broadwell", RAW(0x1c0), .sample_period = 127), "128");
	assert_maps(MAP("broadwell", RAW(0x1c0), .sample_period = 128), 0x1c0, 0);
	assert_maps(MAP("broadwell", RAW(0x1c0), .sample_freq = 99, .freq = 1), 0x1c0, 0);
	assert_maps(MAP("broadwell", RAW(0xc0), .sample_period = 31), 0xc0, 0);
	assert_refused(MAP("haswell", RAW(0xc0), .sample_period = 31), "32");
}

TEST(the_upper_half_of_a_generic_event_names_a_pmu)
{
	const struct source_vector *sources;
	AUTO_POINTER(platform_free) struct platform *platform = open_cpu("alderlake", &sources);
	struct perf_event_attr attr = { CACHE_EVENT(L1D, READ, MISS) | UINT64_C(4) << 32 };
	struct hardware_event hardware;

	assert_string_equal(sources->items[1].pmu->name, "cpu_atom");
	assert_int_equal(sources->items[1].pmu->type, PMU_TYPE_UNKNOWN);
	source_map_event(platform, &sources->items[1], &attr, &hardware);
	assert_maps(hardware, 0xe124, 0);
	assert_refused(MAP("alderlake", .config = UINT64_C(77) << 32), "type 77");
}

TEST(power_refuses_what_its_driver_does)
{
	assert_maps(MAP("power7", RAW(0x500fa)), 0x500fa, 0);
	assert_refused(MAP("power7", RAW(0x500f4)), "PMC5");
	assert_refused(MAP("power7", RAW(0x8001e)), "above PMC6");
	assert_refused(MAP("power8", RAW(0x21e)), "no bits");
	assert_refused(MAP("power8", RAW(0x117080)), "cache_sel");
	assert_refused(MAP("power8", RAW(BIT(47) | 0x1e)), "thresh_cmp");
	assert_maps(MAP("power8", RAW(BIT(47) | 0x30056)), BIT(47) | 0x30056, 0);
	assert_refused(MAP("power8", RAW(BIT(63) | 0x1e)), "name its counter");
	assert_maps(MAP("power8", RAW(BIT(63) | 0x600f4)), BIT(63) | 0x600f4, 0);
	assert_refused(MAP("power9", RAW(0xc0401e0)), "sample_mode 0xc");
	assert_maps(MAP("power10", RAW(0xc0401e0)), 0xc0401e0, 0);
}

TEST(power_revisions_differ)
{
	assert_refused(MAP("0x004e1202", RAW(0x1c058)), "revision");
	assert_maps(MAP("power9", RAW(0x1c058)), 0x1c058, 0);
	assert_maps(MAP("0x00800100", GENERIC_EVENT(BRANCH_MISSES)), 0x400f6, 0);
	assert_maps(MAP("power10", GENERIC_EVENT(BRANCH_MISSES)), 0x3e098, 0);
}

TEST(ibm_z_has_user_counters_and_no_filters)
{
	assert_maps(MAP("zec12", GENERIC_EVENT(CPU_CYCLES)), 0, 0);
	assert_maps(MAP("zec12", GENERIC_EVENT(CPU_CYCLES), .exclude_kernel = 1), 32, 0);
	assert_maps(MAP("zbc12", RAW(1), .exclude_kernel = 1, .exclude_hv = 1), 33, 0);
	assert_refused(MAP("zec12", GENERIC_EVENT(INSTRUCTIONS), .exclude_user = 1), "kernel");
	assert_refused(MAP("zec12", RAW(2), .exclude_hv = 1), "modifier");
	assert_refused(MAP("zec12", RAW(2), .sample_period = 1000), "cannot sample");
	assert_int_equal(MAP("zec12", GENERIC_EVENT(BRANCH_MISSES)).status, HARDWARE_ABSENT);
}

TEST(ibm_z_checks_sets_where_the_facility_is_known)
{
	assert_maps(MAP("zec12", RAW(179)), 179, 0);
	assert_refused(MAP("zec12", RAW(80)), "version 1.3");
	assert_refused(MAP("zec12", RAW(300)), "no counter set");
	assert_refused(MAP("IBM,2827,743,H43,1.3,0007", RAW(64)), "crypto counter set");
	assert_maps(MAP("IBM,2827,743,H43", RAW(80)), 80, 0);
}

static void check_id(const char *typed, const char *cpu_id, const char *name)
{
	const struct source_vector *sources;
	AUTO_POINTER(platform_free) struct platform *platform = open_cpu(typed, &sources);
	const struct cpu_identity *identity;

	assert_ok(machine_identity(platform_machine(platform), &identity));
	assert_string_equal(identity->core_types.items[0].cpu_id, cpu_id);
	assert_string_equal(platform_name(platform), name);
}

TEST(cpus_are_named_as_people_type_them)
{
	struct platform *platform;

	check_id("POWER8", "0x004d0200", "power8");
	check_id("0X4B0201", "0x004b0201", "power8");
	check_id("zEC12", "IBM,2827,743,H43,1.3,000f", "cf_zec12");
	check_id("zBC12", "IBM,2828,Z06,H13,1.3,000f", "cf_zec12");
	check_id("genuineintel-6-4f", "GenuineIntel-6-4F-0", "broadwellx");
	check_id("0x7F0FD000", "0x000000007f0fd000", "0x000000007f0fd000");
	assert_fails(platform_open(&(struct platform_options){ .cpu = "brodwell" }, &platform),
	             "did you mean broadwell");
	assert_fails(platform_open(&(struct platform_options){ .cpu = "" }, &platform),
	             "unknown CPU");
	assert_fails(platform_open(&(struct platform_options){ "/", "power8" }, &platform),
	             "only one");
}

TEST(every_model_gets_an_id_of_its_own)
{
	AUTO_POINTER(catalog_free) struct catalog *catalog = NULL;
	AUTO_VECTOR struct catalog_model_vector models = { 0 };

	assert_ok(catalog_open(&catalog));
	assert_ok(catalog_models(catalog, &models));
	assert_true(models.count >= 6);
	vector_for_each(model, &models) {
		const struct source_vector *sources;
		AUTO_POINTER(platform_free)
		struct platform *platform = open_cpu(catalog_model_name(*model), &sources);
		const struct cpu_identity *identity;
		const struct catalog_model *matched;

		assert_non_null(sources->items[0].family);
		assert_ok(machine_identity(platform_machine(platform), &identity));
		assert_ok(catalog_model_for_cpu(catalog, identity->arch,
		                                identity->core_types.items[0].cpu_id, &matched));
		assert_non_null(matched);
		assert_string_equal(catalog_model_name(matched), catalog_model_name(*model));
	}
}

TEST(every_descriptor_is_reached_by_its_name)
{
	for (EACH_WITH(vendor, cpu_vendors, cpus)) {
		for (EACH_WITH(cpu, vendor->cpus, name)) {
			const struct source_vector *sources;
			AUTO_POINTER(platform_free)
			struct platform *platform = open_cpu(cpu->name, &sources);
			const struct pmu *pmu = sources->items[0].pmu;

			assert_non_null(platform);
			assert_ptr_equal(sources->items[0].family,
			                 known_cpu_by_name(vendor->arch, cpu->name)->cores[0]);
			for (size_t i = 1; i < pmu->aliases.count; i++)
				assert_true(name_compare(pmu->aliases.items[i - 1].name,
				                         pmu->aliases.items[i].name) < 0);
		}
	}
}

TEST(names_are_found_in_any_case_and_appended)
{
	const struct source_vector *sources;
	AUTO_POINTER(platform_free) struct platform *platform = open_cpu("power8", &sources);
	AUTO_VECTOR struct named_event_vector found = { 0 };
	char long_name[1000] = "";

	memset(long_name, 'a', sizeof(long_name) - 1);
	assert_ok(platform_find_events(platform, NULL, "pm_cyc", &found));
	assert_ok(platform_find_events(platform, NULL, "MEM-LOADS", &found));
	assert_ok(platform_find_events(platform, sources->items, "mem_access", &found));
	assert_ok(platform_find_events(platform, NULL, long_name, &found));
	assert_int_equal(found.count, 3);
	assert_true(found.items[0].has_vendor);
	assert_string_equal(found.items[1].terms, "event=0x40130");
	check_contains(found.items[1].approximation, "PM_MRK_GRP_CMPL");
	assert_string_equal(found.items[2].approximation, "");
}

static unsigned width(enum arch arch, const char *model, const char *pmu, const char *field)
{
	unsigned bits;

	return family_field_width(arch, model, pmu, field, &bits) ? bits : 0;
}

TEST(widths_follow_the_model)
{
	assert_int_equal(width(ARCH_X86, "new", "", "umask"), 16);
	assert_int_equal(width(ARCH_X86, "amdzen4", "", "event"), 12);
	assert_int_equal(width(ARCH_X86, "amdzen4", "amd_df", "umask"), 12);
	assert_int_equal(width(ARCH_X86, "lunarlake", "cpu_atom", "umask"), 16);
	assert_int_equal(width(ARCH_X86, "broadwellx", "uncore_qpi", "event"), 9);
	assert_int_equal(width(ARCH_X86, "icelakex", "uncore_cha", "umask"), 0);
	assert_int_equal(width(ARCH_POWERPC, "power7", "", "event"), 20);
	assert_int_equal(width(ARCH_POWERPC, "power7", "", "umask"), 0);
}

TEST(published_aliases_follow_the_model)
{
	assert_true(family_has_alias(ARCH_X86, "icelake", "SLOTS"));
	assert_false(family_has_alias(ARCH_X86, "broadwell", "slots"));
	assert_true(family_has_alias(ARCH_X86, "broadwell", "cycles-t"));
	assert_true(family_has_alias(ARCH_X86, "amdzen4", "energy-pkg"));
	assert_true(family_has_alias(ARCH_POWERPC, "power8", "LLC-loads"));
	assert_false(family_has_alias(ARCH_POWERPC, "power8", "mem-loads"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(haswell_and_broadwell_have_their_own_offcore_masks),
		cmocka_unit_test(no_table_means_unknown),
		cmocka_unit_test(numbers_outside_the_tables_are_absent),
		cmocka_unit_test(precise_cycles_are_replaced),
		cmocka_unit_test(extra_registers_take_only_their_valid_bits),
		cmocka_unit_test(transactions_and_periods_are_checked),
		cmocka_unit_test(the_upper_half_of_a_generic_event_names_a_pmu),
		cmocka_unit_test(power_refuses_what_its_driver_does),
		cmocka_unit_test(power_revisions_differ),
		cmocka_unit_test(ibm_z_has_user_counters_and_no_filters),
		cmocka_unit_test(ibm_z_checks_sets_where_the_facility_is_known),
		cmocka_unit_test(cpus_are_named_as_people_type_them),
		cmocka_unit_test(every_model_gets_an_id_of_its_own),
		cmocka_unit_test(every_descriptor_is_reached_by_its_name),
		cmocka_unit_test(names_are_found_in_any_case_and_appended),
		cmocka_unit_test(widths_follow_the_model),
		cmocka_unit_test(published_aliases_follow_the_model),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
