#include "check.h"
#include <sys/resource.h>

#include "base/file.h"
#include "machine/access.h"
#include "machine/state.h"
#include "machine/tracefs.h"
#include "machine/tsc.h"
#include <ftw.h>
#include <math.h>
#include <stdio.h>
#include <sys/stat.h>

#define PMUS "sys/bus/event_source/devices/"
#define CPUS "sys/devices/system/cpu/"

struct sysroot {
	char path[32];
	struct machine *machine;
};

static int remove_entry(const char *path, const struct stat *status __attribute__((unused)),
                        int kind __attribute__((unused)), struct FTW *walk __attribute__((unused)))
{
	return remove(path);
}

static void sysroot_free(struct sysroot *root)
{
	machine_free(root->machine);
	nftw(root->path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

/* `files` alternates paths and contents, and ends with NULL. */
static struct sysroot sysroot_of(const char *const *files)
{
	struct sysroot root = { .path = "/tmp/pmukit-XXXXXX" };
	char path[256];

	assert_non_null(mkdtemp(root.path));
	for (; *files; files += 2) {
		snprintf(path, sizeof(path), "%s/%s", root.path, files[0]);
		for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
			*slash = '\0';
			mkdir(path, 0700);
			*slash = '/';
		}
		assert_ok(file_replace(path, files[1], strlen(files[1])));
	}
	assert_ok(machine_open(root.path, &root.machine));
	return root;
}

#define SYSROOT(root, ...) \
	AUTO(sysroot_free) \
	struct sysroot root = sysroot_of((const char *const[]){ __VA_ARGS__, NULL })

TEST(cpu_lists_are_sorted_and_checked)
{
	AUTO_ARENA struct arena arena = { 0 };
	AUTO_TEXT struct text text = { 0 };
	struct cpu_list list;

	assert_ok(cpu_list_parse(" 65535, 60-130,0,1,64\n", &arena, &list));
	cpu_list_format(&list, &text);
	assert_string_equal(text_string(&text), "0-1,60-130,65535");
	assert_true(cpu_list_has(&list, 128) && !cpu_list_has(&list, 2));
	assert_ok(cpu_list_parse("\n", &arena, &list));
	assert_int_equal(list.count, 0);
	assert_fails(cpu_list_parse("0,", &arena, &list), "column 3");
	assert_fails(cpu_list_parse("0;1", &arena, &list), "a comma");
	assert_fails(cpu_list_parse("3-1", &arena, &list), "backwards");
	assert_fails(cpu_list_parse("0-99999999999", &arena, &list), "65535");
}

TEST(formats_may_be_split_or_a_whole_word)
{
	AUTO_TEXT struct text text = { 0 };
	uint64_t words[CONFIG_WORDS] = { 0xff0f };
	struct pmu_format format;

	assert_ok(pmu_format_parse("event", "config:0-7,32-35,63", &format));
	assert_true(pmu_format_put(&format, 0x11c0, words));
	assert_false(pmu_format_put(&format, 0x2000, words));
	assert_int_equal(words[0], 0x800000010000ffc0);
	assert_int_equal(pmu_format_get(&format, words), 0x11c0);
	pmu_format_describe(&format, &text);
	assert_string_equal(text_string(&text), "config:0-7,32-35,63");
	assert_ok(pmu_format_parse("all", "config3:0-63", &format));
	assert_true(pmu_format_put(&format, UINT64_MAX, words));
	assert_int_equal(words[3], UINT64_MAX);
	assert_int_equal(pmu_format_get(&format, words), UINT64_MAX);

	const char *bad[] = { "",           "config",      "config:",   "config4:0",
		              "config:7-0", "config:0-64", "config:1,", "config:1x" };

	array_for_each(layout, bad)
		assert_fails(pmu_format_parse("x", *layout, &format), "expected config");
}

TEST(pmu_names_match_without_prefix_or_number)
{
	assert_true(pmu_name_matches("uncore_imc_0", "imc"));
	assert_true(pmu_name_matches("uncore_imc_0", "UNCORE_IMC"));
	assert_true(pmu_name_matches("uncore_imc_0", "imc_[01]"));
	assert_true(pmu_name_matches("mrvl_ddr_pmu_87e1b0000000", "mrvl_ddr_pmu"));
	assert_true(pmu_name_matches("hisi_sccl1_ddrc2", "hisi_sccl,ddrc"));
	assert_false(pmu_name_matches("hisi_sccl1_l3c2", "hisi_sccl,ddrc"));
	assert_false(pmu_name_matches("uncore_imc_10", "imc_1"));
	assert_false(pmu_name_matches("uncore_imc_free_running_0", "imc"));
	assert_false(pmu_name_matches("cpu_core", "cpu"));
	assert_false(pmu_name_matches("cpum_cf", "cpum"));
	assert_false(pmu_name_matches("cpu", ""));
}

TEST(architectures_take_both_spellings)
{
	assert_int_equal(arch_from_name("ppc64le"), ARCH_POWERPC);
	assert_int_equal(arch_from_name("aarch64"), ARCH_ARM64);
	assert_int_equal(arch_from_name("armv7l"), ARCH_ARM);
	assert_int_equal(arch_from_name(arch_name(ARCH_S390)), ARCH_S390);
	assert_int_equal(arch_from_name("test"), ARCH_UNKNOWN);
}

TEST(sysfs_describes_a_pmu)
{
	SYSROOT(root, PMUS "power/type", "11\n", PMUS "power/cpumask", "0,10\n",
	        PMUS "power/identifier", "i.MX8\n", PMUS "power/caps/branches", "16\n",
	        PMUS "power/format/event", "config:0-7\n", PMUS "power/events/Pkg", "event=0x02\n",
	        PMUS "power/events/Pkg.scale", "2.5e-1\n", PMUS "power/events/Pkg.unit", "Joules\n",
	        PMUS "power/events/Pkg.per-pkg", "1\n", PMUS "power/events/level", "event=1\n",
	        PMUS "power/events/level.snapshot", "1\n");
	const struct pmu_vector *pmus;

	assert_ok(machine_pmus(root.machine, &pmus));

	struct pmu *pmu = pmus->items[0];

	assert_ok(pmu_load(pmu));
	assert_ok(pmu_load_aliases(pmu));
	assert_true(pmu->type == 11 && pmu->system_wide_only && pmu->cpus.count == 2);
	assert_string_equal(pmu->identifier, "i.MX8");
	assert_string_equal(pmu_capability(pmu, "branches"), "16");
	assert_int_equal(pmu_find_format(pmu, "EVENT")->mask, 0xff);
	assert_int_equal(pmu->aliases.count, 2);

	const struct pmu_alias *energy = pmu_find_alias(pmu, "pkg");
	const struct pmu_alias *level = pmu_find_alias(pmu, "level");

	assert_string_equal(energy->terms, "event=0x02");
	assert_string_equal(energy->unit, "Joules");
	assert_true(energy->scale == 0.25 && energy->per_package && !energy->snapshot);
	assert_true(level->scale == 1 && !level->per_package && level->snapshot);
}

TEST(topology_places_each_online_cpu)
{
	SYSROOT(root, CPUS "online", "0,2\n", CPUS "present", "0-3\n", CPUS "smt/active", "0\n",
	        CPUS "cpu2/topology/core_id", "7\n", "sys/devices/system/node/node1/cpulist",
	        "2-3\n");
	const struct topology *topology;

	assert_ok(machine_topology(root.machine, &topology));
	assert_true(topology->present_count == 4 && !topology->smt_active && !topology->core_count);
	assert_memory_equal(topology->places,
	                    ((struct cpu_place[]){ { 0, -1, -1, -1, -1 }, { 2, -1, -1, 7, 1 } }),
	                    2 * sizeof(struct cpu_place));
}

TEST(x86_cpuinfo_is_read_only_to_its_first_flags)
{
	SYSROOT(root, "proc/cpuinfo",
	        "cpu family: 6\nflags: fpu hypervisor\nmodel name: too far\n");
	const struct cpu_identity *identity;

	assert_ok(machine_identity(root.machine, &identity));
	assert_string_equal(identity->description, "");
	assert_non_null(identity->hypervisor);
	assert_true(cpu_has_flag(identity, "fpu") && !cpu_has_flag(identity, "hyper"));
}

TEST(tracepoints_are_found_under_debugfs)
{
	SYSROOT(root, "sys/kernel/debug/tracing/events/enable", "0\n",
	        "sys/kernel/debug/tracing/events/sched/enable", "0\n",
	        "sys/kernel/debug/tracing/events/sched/sched_switch/id", "316\n",
	        "sys/kernel/debug/tracing/events/irq/softirq_entry/id", "7\n");
	SYSROOT(bare, "proc/cpuinfo", "");
	AUTO_VECTOR struct tracepoint_vector found = { 0 };

	assert_ok(tracefs_find(root.machine, "*", "*", &found));
	assert_int_equal(found.count, 2);
	assert_ok(tracefs_find(root.machine, "sched", "none", &found));
	assert_ok(tracefs_find(root.machine, "SCHED", "*_switch", &found));
	assert_true(found.count == 3 && found.items[2].id == 316);
	assert_fails(tracefs_find(bare.machine, "*", "*", &found), "no copy of tracefs");
}

TEST(each_paranoid_level_permits_less)
{
	static const enum access_need needs[] = { NEED_SYSTEM_WIDE, NEED_KERNEL,
		                                  NEED_OWN_USER_CODE };

	for (int level = -1; level <= 4; level++)
		for (int i = 0; i < 3; i++) {
			struct access access = { .paranoid = level };

			assert_int_equal(access_permits(&access, needs[i]), level <= i);
			access.privileged = true;
			assert_int_equal(access_permits(&access, needs[i]), level <= 2);
			access.administrator = true;
			assert_true(access_permits(&access, needs[i]));
		}
}

static void check_denial(struct access access, enum access_need need, const char *part)
{
	AUTO_TEXT struct text text = { 0 };

	access_explain_denial(&access, need, &text);
	check_contains(text_string(&text), part);
}

TEST(denials_name_the_guard)
{
	check_denial((struct access){ .paranoid = 2 }, NEED_KERNEL, "perf_event_paranoid=1");
	check_denial((struct access){ .paranoid = 4 }, NEED_OWN_USER_CODE, "CAP_SYS_ADMIN");
	check_denial((struct access){ .paranoid = 2 }, NEED_OTHER_TASK, "its owner");
	check_denial((struct access){ .seccomp = true }, NEED_KERNEL, "seccomp");
	check_denial((struct access){ .paranoid = -1 }, NEED_SYSTEM_WIDE, "security module");
}

TEST(capabilities_count_only_in_the_first_namespace)
{
	SYSROOT(host, "proc/self/status", "CapEff:\t0000004000000000\nSeccomp:\t2\n",
	        "proc/self/uid_map", "  0  0 4294967295\n");
	SYSROOT(container, "proc/self/status", "CapEff:\t000001ffffffffff\n", "proc/self/uid_map",
	        "  0  1000  1\n");
	struct access access;

	access_read(host.machine, &access);
	assert_true(access.privileged && !access.administrator && access.seccomp);
	access_read(container.machine, &access);
	assert_true(!access.privileged && access.user_namespace && !access.seccomp);
}

TEST(reading_access_again_takes_no_more_memory)
{
	SYSROOT(root, "proc/self/status", "Seccomp:\t2\n");
	struct arena before = root.machine->arena;
	struct access access;

	access_read(root.machine, &access);
	assert_true(access.seccomp);
	assert_ptr_equal(root.machine->arena.next, before.next);
}

TEST(running_out_of_descriptors_is_not_the_pmus_fault)
{
	AUTO_POINTER(machine_free) struct machine *machine = NULL;
	const struct pmu_vector *pmus;
	struct rlimit usual;

	assert_ok(machine_open(NULL, &machine));
	assert_ok(machine_pmus(machine, &pmus));
	if (!pmus->count) {
		machine_free(TAKE(machine));
		skip();
	}
	assert_int_equal(getrlimit(RLIMIT_NOFILE, &usual), 0);
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0, usual.rlim_max }), 0);

	struct pmukit_error *error = pmu_load(pmus->items[0]);

	assert_int_equal(setrlimit(RLIMIT_NOFILE, &usual), 0);
	assert_fails(error, "Too many open files");
	assert_ok(pmu_load(pmus->items[0]));
}

TEST(the_tsc_rate_comes_from_the_crystal_or_the_base_frequency)
{
	assert_true(tsc_frequency_of(&(struct tsc_leaves){ 2, 160, 25000000, 1900 }) == 2e9);
	assert_true(tsc_frequency_of(&(struct tsc_leaves){ 2, 176, 0, 2100 }) == 2.1e9);
	assert_true(isnan(tsc_frequency_of(&(struct tsc_leaves){ 0, 0, 0, 2100 })));
	assert_true(isnan(tsc_frequency_of(&(struct tsc_leaves){ 2, 176, 0, 0 })));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(running_out_of_descriptors_is_not_the_pmus_fault),
		cmocka_unit_test(the_tsc_rate_comes_from_the_crystal_or_the_base_frequency),
		cmocka_unit_test(cpu_lists_are_sorted_and_checked),
		cmocka_unit_test(formats_may_be_split_or_a_whole_word),
		cmocka_unit_test(pmu_names_match_without_prefix_or_number),
		cmocka_unit_test(architectures_take_both_spellings),
		cmocka_unit_test(sysfs_describes_a_pmu),
		cmocka_unit_test(topology_places_each_online_cpu),
		cmocka_unit_test(x86_cpuinfo_is_read_only_to_its_first_flags),
		cmocka_unit_test(tracepoints_are_found_under_debugfs),
		cmocka_unit_test(each_paranoid_level_permits_less),
		cmocka_unit_test(denials_name_the_guard),
		cmocka_unit_test(capabilities_count_only_in_the_first_namespace),
		cmocka_unit_test(reading_access_again_takes_no_more_memory),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
