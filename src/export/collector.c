#include "export/collector.h"

#include "count/cgroup.h"
#include "count/file_limit.h"
#include "export/cgroups.h"
#include <errno.h>
#include <fcntl.h>

/* For reading sysfs, however many cgroups and clients there are. */
#define SPARE_DESCRIPTORS 32
/* Between these, clients may have a sixteenth of the descriptors. */
#define FEWEST_CLIENTS 96
#define MOST_CLIENTS 1024

/* How many watches may be open at once. */
static size_t watch_limit(const struct collector *collector)
{
	size_t reserved = SPARE_DESCRIPTORS + collector->client_limit +
	                  collector->host.measurement.target.cpus.count;

	return (MAX(collector->descriptor_limit, reserved) - reserved) /
	       MAX(collector->host.descriptors_per_watch, 1);
}

/* A removed cgroup's totals stay for a while, so that a scrape gets its last counts. */
static void retire_watches(struct collector *collector, const struct cgroup_matches *matches)
{
	uint64_t now = monotonic_time(),
		 keep = (uint64_t)collector->settings->keep_seconds * SECOND;
	size_t kept = 0;

	vector_for_each(watch, &collector->watches) {
		bool exists = cgroup_matches_have(matches, watch->inode, &watch->cgroup_label);

		if (!exists)
			watch_close(watch);
		if (!exists && now - watch->read_at >= keep)
			watch_free(watch);
		else
			collector->watches.items[kept++] = *watch;
	}
	collector->watches.count = kept;
}

/* A cgroup that is made again under its old name carries on from its old totals. */
static struct pmukit_error *watch_cgroup(struct collector *collector, struct cgroup_match *match,
                                         size_t index)
{
	AUTO_CLOSE int fd = open(match->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0) {
		collector->skipped_cgroups += errno != ENOENT;
		return NULL;
	}
	if (index == collector->watches.count) {
		TRY(vector_push(&collector->watches,
		                (struct watch){ .cgroup_label = match->label }));
		match->label = (struct text){ 0 };
	}
	collector->watches.items[index].inode = match->inode;
	return watch_open(&collector->watches.items[index], &collector->host, fd);
}

static struct pmukit_error *follow_cgroups(struct collector *collector)
{
	AUTO(cgroup_matches_free) struct cgroup_matches matches = { 0 };
	AUTO(intern_table_free) struct intern_table labels = { 0 };
	size_t open_count = 0;
	uint32_t index;

	TRY(cgroups_match(collector->cgroup_root_fd, &collector->settings->patterns, &matches));
	retire_watches(collector, &matches);

	size_t old_count = collector->watches.count;

	vector_for_each(watch, &collector->watches) {
		TRY(intern_add(&labels, watch->cgroup_label.data, watch->cgroup_label.length,
		               &index));
		open_count += watch->is_open;
	}
	collector->skipped_cgroups = 0;
	vector_for_each(match, &matches) {
		size_t known = labels.keys.count;

		TRY(intern_add(&labels, match->label.data, match->label.length, &index));

		const struct watch *old =
			index < old_count ? &collector->watches.items[index] : NULL;
		/* The byte 0xff and the text \xff give one label, which only one cgroup can have.
		 */
		bool label_is_taken = old ? old->is_open : index < known;

		if (old && old->is_open && old->inode == match->inode)
			continue;
		if (label_is_taken || open_count >= watch_limit(collector)) {
			collector->skipped_cgroups++;
			continue;
		}
		TRY(watch_cgroup(collector, match, old ? index : collector->watches.count));
		open_count++;
	}
	return NULL;
}

static struct pmukit_error *open_watches(struct collector *collector)
{
	if (collector->settings->patterns.count)
		return follow_cgroups(collector);
	if (!collector->watches.count)
		TRY(vector_push(&collector->watches, (struct watch){ 0 }));

	struct watch *machine = vector_last(&collector->watches);

	return machine->is_open ? NULL : watch_open(machine, &collector->host, -1);
}

struct pmukit_error *collector_start(struct collector *collector,
                                     const struct collector_settings *settings)
{
	struct rlimit limit;

	collector->settings = settings;
	TRY(file_limit_raise(&limit));
	collector->descriptor_limit = MIN(limit.rlim_max, SIZE_MAX);
	collector->client_limit =
		MAX(MIN(collector->descriptor_limit / 16, MOST_CLIENTS), FEWEST_CLIENTS);
	if (settings->patterns.count)
		TRY(cgroup_open("", &collector->cgroup_root_fd));
	TRY(host_open(&collector->host, &settings->measure, true));
	/* Otherwise a burst of clients would take the descriptors that counting needs. */
	if (!watch_limit(collector))
		return error_new(PMUKIT_LIMIT,
		                 "the limit of %zu open files is too low for these events and the "
		                 "clients; raise it with ulimit -n",
		                 collector->descriptor_limit);
	return open_watches(collector);
}

/* Uncore PMUs move between CPUs, and SMT changes what fits, so everything is planned again. */
static struct pmukit_error *follow_cpus(struct collector *collector)
{
	bool changed;

	TRY(host_check_cpus(&collector->host, &changed));
	if (!changed)
		return NULL;
	vector_for_each(watch, &collector->watches)
		watch_close(watch);
	host_free(&collector->host);
	return host_open(&collector->host, &collector->settings->measure, false);
}

struct pmukit_error *collector_collect(struct collector *collector, struct scrape *scrape)
{
	const struct collector_settings *settings = collector->settings;

	vector_for_each(watch, &collector->watches) {
		if (watch->is_open)
			TRY(watch_read(watch, &collector->host, settings->window_length, scrape));
		export_totals_put(&watch->totals, scrape);
	}
	scrape_add(scrape, FAMILY_WINDOW, NULL,
	           (double)settings->window_length * settings->interval_ms / 1e3);
	scrape_add(scrape, FAMILY_CPUS, NULL,
	           (double)collector->host.measurement.target.cpus.count);
	TRY(follow_cpus(collector));
	TRY(open_watches(collector));
	if (settings->patterns.count)
		scrape_add(scrape, FAMILY_SKIPPED_CGROUPS, NULL,
		           (double)collector->skipped_cgroups);
	return scrape_check(scrape);
}

void collector_free(struct collector *collector)
{
	vector_for_each(watch, &collector->watches)
		watch_free(watch);
	vector_free(&collector->watches);
	host_free(&collector->host);
	close_at(&collector->cgroup_root_fd);
}
