/* The rest of perf record's options, which --help leaves out. None is silently ignored. */
#include "job.h"

struct pmukit_error *record_add_perf_options(struct record_settings *settings,
                                             struct perf_spellings *given,
                                             struct spec_vector *specs)
{
	static const char no_aux[] = "pmukit records no hardware traces, so use perf for those";
	// clang-format off
	const struct option_spec others[] = {
		OPTION_FLAG(0, "per-thread", &settings->no_inherit, NULL),
		OPTION_FLAG('B', "no-buildid", &settings->no_cache, NULL),
		OPTION_FLAG(0, "buildid-all", &settings->caches_unsampled, NULL),
		OPTION_FLAG('s', "stat", &settings->thread_counts, NULL),
		OPTION_FLAG(0, "switch-events", &settings->switch_events, NULL),
		OPTION_FLAG(0, "user-callchains", &settings->only_user_frames, NULL),
		OPTION_FLAG(0, "kernel-callchains", &settings->only_kernel_frames, NULL),
		OPTION_FLAG(0, "strict-freq", &settings->strict_frequency, NULL),
		OPTION_FLAG('R', "raw-samples", &given->raw, NULL),
		OPTION_FLAG(0, "phys-data", &given->physical, NULL),
		OPTION_FLAG(0, "data-page-size", &given->data_page, NULL),
		OPTION_FLAG(0, "code-page-size", &given->code_page, NULL),
		OPTION_FLAG(0, "transaction", &given->transaction, NULL),
		OPTION_FLAG(0, "sample-identifier", &given->identifier, NULL),
		OPTION_ACCEPTED('v', "verbose", NULL),
		OPTION_ACCEPTED('P', "period", NULL),
		OPTION_ACCEPTED(0, "no-bpf-event", NULL),
		OPTION_ACCEPTED(0, "no-buffering", NULL),
		OPTION_ACCEPTED(0, "buildid-mmap", NULL),
		OPTION_ACCEPTED(0, "no-no-buildid", NULL),
		OPTION_ACCEPTED(0, "no-no-buildid-cache", NULL),
		OPTION_ACCEPTED(0, "tail-synthesize", NULL),
		OPTION_ACCEPTED(0, "timestamp-boundary", NULL),
		OPTION_ACCEPTED(0, "synth", "TYPE"),
		OPTION_ACCEPTED(0, "proc-map-timeout", "MS"),
		OPTION_ACCEPTED(0, "num-thread-synthesize", "N"),
		OPTION_ACCEPTED(0, "affinity", "MODE"),
		OPTION_ACCEPTED(0, "mmap-flush", "BYTES"),
		OPTION_OPTIONAL_STRING(0, "aio", "N", &given->unused, "1", NULL),
		OPTION_OPTIONAL_STRING(0, "threads", "SPEC", &given->unused, "cpu", NULL),
		OPTION_REFUSED(0, "exclude-perf", "give --filter 'common_pid != PID', or filter the report"),
		OPTION_REFUSED('r', "realtime", "raise -m if samples are lost"),
		OPTION_REFUSED('n', "no-samples", "count with pmukit stat"),
		OPTION_REFUSED(0, "namespaces", "containers have names without it, and --all-cgroups tells them apart"),
		OPTION_REFUSED('I', "intr-regs", "--user-regs records the user's registers"),
		OPTION_REFUSED(0, "running-time", "pmukit stat shows how long each event ran"),
		OPTION_REFUSED('S', "snapshot", no_aux),
		OPTION_REFUSED(0, "aux-sample", no_aux),
		OPTION_REFUSED(0, "vmlinux", "give it to report or embed"),
		OPTION_REFUSED(0, "kcore", "--embed keeps the kernel's symbols"),
		OPTION_REFUSED(0, "timestamp-filename", "use --switch-output"),
		OPTION_REFUSED(0, "switch-output-event", "send SIGUSR2, or 'snapshot' through --control"),
		OPTION_REFUSED(0, "max-size", "use --switch-output=SIZE --switch-max-files N"),
		OPTION_REFUSED(0, "dry-run", "pmukit encode and pmukit plan check events"),
		OPTION_REFUSED(0, "pfm-events", "-e takes libpfm4's names"),
		OPTION_REFUSED(0, "debuginfod", "set DEBUGINFOD_URLS for the report"),
		OPTION_REFUSED(0, "setup-filter", "pmukit uses no BPF, so filter the report"),
	};
	// clang-format on

	array_for_each(spec, others)
		TRY(vector_push(specs, *spec));
	return NULL;
}

uint64_t perf_spellings_sample_bits(const struct perf_spellings *given)
{
	return (given->raw ? PERF_SAMPLE_RAW : 0) | (given->physical ? PERF_SAMPLE_PHYS_ADDR : 0) |
	       (given->data_page ? PERF_SAMPLE_DATA_PAGE_SIZE : 0) |
	       (given->code_page ? PERF_SAMPLE_CODE_PAGE_SIZE : 0) |
	       (given->transaction ? PERF_SAMPLE_TRANSACTION : 0) |
	       (given->identifier ? PERF_SAMPLE_IDENTIFIER : 0);
}
