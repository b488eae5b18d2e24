#include "selftest/meter.h"

#include "count/open.h"
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#define TRIALS 3
#define PERIODS 16
#define FEWEST_SAMPLES 5
/* Primes, so that samples fall all over the loop. */
#define INSTRUCTION_PERIOD 5003
#define BRANCH_PERIOD 211

/* Returns a descriptor, or appends the reason and returns a negative number. */
static int open_event(const struct meter *meter, uint64_t period)
{
	const struct counter_place self = { 0, -1, false };
	struct perf_event_attr attr = meter->event->attr;

	attr.disabled = period != 0;
	attr.pinned = attr.exclude_kernel = attr.exclude_hv = 1;
	attr.sample_period = period;
	attr.sample_type = period ? PERF_SAMPLE_IP | PERF_SAMPLE_READ : 0;

	int fd = event_open(meter->event, &attr, self, -1);

	/* Some PMUs cannot leave the kernel out. For a count, the baseline takes most of it away.
	 */
	if (!period && (fd == -EOPNOTSUPP || fd == -EINVAL)) {
		attr.exclude_kernel = attr.exclude_hv = 0;
		fd = event_open(meter->event, &attr, self, -1);
	}
	if (fd == -EOPNOTSUPP && period)
		text_add(meter->reason, attr.precise_ip ? "the PMU cannot sample branches precisely"
		                                        : "the PMU cannot sample this event");
	else if (fd < 0)
		event_explain_refusal(meter->event, &(struct target){ .machine = meter->machine },
		                      self, -fd, meter->reason);
	return fd;
}

/* A pinned event that got no counter reads as an empty file. */
static double read_count(const struct meter *meter, int fd)
{
	uint64_t count;

	if (read(fd, &count, sizeof(count)) == sizeof(count))
		return (double)count;
	if (!meter->reason->length)
		text_add(meter->reason, "other programs hold the counters; stop them");
	return NAN;
}

static double count_once(const struct meter *meter, int fd, bool is_baseline)
{
	loop_prepare(meter->loops, meter->loop);

	double before = read_count(meter, fd);

	loop_run(meter->loops, meter->loop, is_baseline);
	return read_count(meter, fd) - before;
}

double meter_count(const struct meter *meter)
{
	AUTO_CLOSE int fd = open_event(meter, 0);
	double full = NAN, baseline = NAN;

	/* Interrupts and other tasks only add events, so the least count is the truest. */
	for (int i = 0; fd >= 0 && i < TRIALS; i++) {
		double empty = count_once(meter, fd, true), looped = count_once(meter, fd, false);

		baseline = i ? MIN(baseline, empty) : empty;
		full = i ? MIN(full, looped) : looped;
	}
	return meter->reason->length ? NAN : (full - baseline) / LOOP_STEPS;
}

struct loop_samples {
	size_t count, on_branch;
	uint64_t skids[2 * PERIODS];
	double periods; /* That the event's own count makes. */
	bool is_throttled;
};

static void read_samples(const struct perf_event_mmap_page *control, const char *data,
                         uint64_t period, uintptr_t branch, struct loop_samples *samples)
{
	uint64_t end = __atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE);
	const struct {
		struct perf_event_header header;
		uint64_t ip, count;
	} * record;

	for (uint64_t at = 0; at < end; at += record->header.size) {
		record = (const void *)(data + at);
		samples->is_throttled |= record->header.type == PERF_RECORD_THROTTLE;
		if (record->header.type != PERF_RECORD_SAMPLE)
			continue;
		/* Drivers take the overshoot off the next period, so it does not add up. */
		samples->skids[samples->count++ % ARRAY_SIZE(samples->skids)] =
			record->count % period;
		samples->on_branch += record->ip == branch;
	}
}

/* The buffer is never drained, so it cannot wrap. */
static bool sample_loop(const struct meter *meter, uint64_t period, unsigned events_in_step,
                        struct loop_samples *samples)
{
	AUTO_CLOSE int fd = open_event(meter, period);
	size_t page = getpagesize();

	if (fd < 0)
		return false;

	char *ring = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (ring == MAP_FAILED) {
		text_printf(meter->reason, "cannot map a ring buffer (%s)", strerror(errno));
		return false;
	}
	ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);

	uintptr_t branch = plain_loop((PERIODS * period + period / 2) / events_in_step);

	samples->periods = floor(read_count(meter, fd) / (double)period);
	ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
	read_samples((const void *)ring, ring + page, period, branch, samples);
	munmap(ring, 2 * page);
	return !isnan(samples->periods);
}

static bool has_enough(const struct meter *meter, const struct loop_samples *samples)
{
	if (samples->count < FEWEST_SAMPLES)
		text_printf(meter->reason, "only %zu of %d samples came", samples->count, PERIODS);
	return samples->count >= FEWEST_SAMPLES;
}

double meter_samples(const struct meter *meter)
{
	struct loop_samples samples = { 0 };

	if (!sample_loop(meter, INSTRUCTION_PERIOD, STEP_INSTRUCTIONS, &samples))
		return NAN;
	if (!samples.is_throttled)
		return (double)samples.count / MAX(samples.periods, 1);
	text_add(meter->reason,
	         "the kernel throttled it; raise the sysctl kernel.perf_event_max_sample_rate");
	return NAN;
}

static int compare_skids(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

double meter_skid(const struct meter *meter)
{
	struct loop_samples samples = { 0 };

	if (!sample_loop(meter, INSTRUCTION_PERIOD, STEP_INSTRUCTIONS, &samples) ||
	    !has_enough(meter, &samples))
		return NAN;

	size_t kept = MIN(samples.count, ARRAY_SIZE(samples.skids)), middle = kept / 2;

	qsort(samples.skids, kept, sizeof(*samples.skids), compare_skids);
	return (double)samples.skids[middle];
}

double meter_precision(const struct meter *meter)
{
	struct loop_samples samples = { 0 };

	if (!sample_loop(meter, BRANCH_PERIOD, 1, &samples) || !has_enough(meter, &samples))
		return NAN;
	return (double)samples.on_branch / (double)samples.count;
}
