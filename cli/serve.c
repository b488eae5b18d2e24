#include "count/trial.h"
#include "export/collector.h"
#include "export/server.h"
#include "options.h"

#define DEFAULT_ADDRESS "127.0.0.1:9747"
#define MAX_WINDOW_LENGTH 1000

static void settings_free(struct collector_settings *settings)
{
	measure_options_free(&settings->measure);
	vector_free(&settings->patterns);
}

static struct pmukit_error *parse_options(int argc, char **argv,
                                          struct collector_settings *settings, const char **address)
{
	struct measure_options *measure = &settings->measure;
	int window_ms = 10000;
	bool per_cpu = false;
	struct operands operands;
	const struct option_spec specs[] = {
		OPTION_LIST('e', "event", "EVENTS", &measure->events, "count these events"),
		OPTION_LIST('M', "metrics", "METRICS", &measure->metrics,
		            "give these metrics or groups of metrics"),
		OPTION_LIST('G', "cgroup", "PATTERN", &settings->patterns,
		            "count in each cgroup that matches, now or later"),
		OPTION_FLAG('a', "all-cpus", &measure->target.all_cpus,
		            "count on every CPU (the default)"),
		OPTION_FLAG('A', "no-aggr", &per_cpu, "give each CPU its own series"),
		OPTION_STRING(0, "listen", "ADDR:PORT", address,
		              "serve here (" DEFAULT_ADDRESS "); port 0 picks a free one"),
		OPTION_NUMBER('I', "interval", "MS", &settings->interval_ms, 10, 3600000,
		              "read the counters this often (1000)"),
		OPTION_NUMBER(0, "window", "MS", &window_ms, 10, 3600000,
		              "give metrics, coverage and status over this long (10000)"),
		OPTION_NUMBER(0, "keep", "SECONDS", &settings->keep_seconds, 0, 86400,
		              "serve a removed cgroup's totals for this long (120)"),
		{ 0 },
	};

	*settings = (struct collector_settings){
		.measure.target.all_cpus = true,
		.interval_ms = 1000,
		.keep_seconds = 120,
	};
	TRY(options_parse(&serve_command, specs, argc, argv, &operands));
	if (operands.count)
		return error_new(PMUKIT_INVALID,
		                 "serve runs no command, so '%s' has no place; quote a pattern "
		                 "that follows -G",
		                 operands.words[0]);
	measure->aggregation = per_cpu ? AGGREGATE_CPU : AGGREGATE_ALL;
	settings->window_length =
		(size_t)((window_ms + settings->interval_ms - 1) / settings->interval_ms);
	if (settings->window_length > MAX_WINDOW_LENGTH)
		return error_new(
			PMUKIT_LIMIT,
			"a window holds at most %d intervals; shorten --window or lengthen -I",
			MAX_WINDOW_LENGTH);
	/* A cgroup with no name: the plan serves for any, and metrics know that they see a part. */
	return settings->patterns.count
	               ? vector_push(&measure->cgroups, (struct cgroup_option){ "", 0 })
	               : NULL;
}

static struct pmukit_error *publish(struct collector *collector, struct scrape_server *server)
{
	AUTO(scrape_free) struct scrape scrape = { 0 };

	TRY(collector_collect(collector, &scrape));
	server_publish(server, &scrape);
	return NULL;
}

static struct pmukit_error *run_serve(int argc, char **argv, int *status)
{
	AUTO(settings_free) struct collector_settings settings = { 0 };
	AUTO(collector_free) struct collector collector = COLLECTOR_INIT;
	AUTO(server_free) struct scrape_server server = SERVER_INIT;
	const char *address = DEFAULT_ADDRESS;

	(void)status;
	TRY(parse_options(argc, argv, &settings, &address));
	TRY(server_set_address(&server, address));
	if (trial_is_killed_by_seccomp())
		return error_new(PMUKIT_DENIED, SECCOMP_KILLS);
	TRY(collector_start(&collector, &settings));
	TRY(server_start(&server, collector.client_limit));
	print_notice("serving http://%s:%d/metrics", server.host.data, server.port);
	if (!collector.watches.count && !collector.skipped_cgroups)
		print_notice("no cgroup matches -G yet");

	uint64_t start = monotonic_time(), length = (uint64_t)settings.interval_ms * MILLISECOND;

	for (;;) {
		/* Intervals keep to their grid. */
		TRY(server_run(&server,
		               start + ((monotonic_time() - start) / length + 1) * length));
		if (server.is_stopped)
			return NULL;
		TRY(publish(&collector, &server));
	}
}

const struct command serve_command = {
	.name = "serve",
	.summary = "Count all the time, for Prometheus to scrape",
	.usage = "serve [OPTIONS]",
	.examples =
		"  pmukit serve -e cycles,instructions -M ipc\n"
		"  pmukit serve -e page-faults -G 'system.slice/*.service' --listen 0.0.0.0:9747\n",
	.run = run_serve,
};
