#include "record/samplers.h"

#include "base/clock.h"
#include <errno.h>
#include <sys/ioctl.h>

/* What the kernel lets any user lock for each CPU. */
#define USUAL_BUFFER_BYTES ((size_t)512 * 1024)
/* For samples that are large or many: a busy machine can keep the recorder waiting for 0.2 s. */
#define LARGE_BUFFER_BYTES (8 * USUAL_BUFFER_BYTES)
#define LARGE_BUFFERS_TOTAL ((size_t)256 * 1024 * 1024)
#define HIGH_FREQUENCY 10000

static struct pmukit_error *assign_buffer(struct samplers *samplers, const struct sampler *sampler)
{
	vector_for_each(buffer, &samplers->buffers)
		if (buffer->cpu == sampler->place.cpu)
			return vector_push(&buffer->fds, sampler->fd);
	TRY(vector_push(&samplers->buffers, (struct cpu_buffer){ .cpu = sampler->place.cpu }));
	return vector_push(&vector_last(&samplers->buffers)->fds, sampler->fd);
}

static int map_rings(struct samplers *samplers, size_t pages)
{
	vector_for_each(buffer, &samplers->buffers)
		ring_unmap(&buffer->ring);
	vector_for_each(buffer, &samplers->buffers) {
		int number = ring_map(&buffer->ring, buffer->fds.items[0], pages);

		if (number)
			return number;
	}
	return 0;
}

static bool fills_buffers_fast(const struct perf_event_attr *attr)
{
	bool is_clock =
		attr->type == PERF_TYPE_SOFTWARE && attr->config <= PERF_COUNT_SW_TASK_CLOCK;

	if (attr->sample_stack_user || attr->type == PERF_TYPE_TRACEPOINT)
		return true;
	if (attr->freq)
		return attr->sample_freq > HIGH_FREQUENCY;
	return is_clock && attr->sample_period && attr->sample_period < SECOND / HIGH_FREQUENCY;
}

static size_t usual_pages(const struct samplers *samplers)
{
	size_t bytes = USUAL_BUFFER_BYTES;

	vector_for_each(event, &samplers->events)
		if (samplers->expects_stalls || fills_buffers_fast(&event->attr))
			bytes = LARGE_BUFFER_BYTES;
	while (bytes > USUAL_BUFFER_BYTES && bytes * samplers->buffers.count > LARGE_BUFFERS_TOTAL)
		bytes /= 2;
	return bytes / getpagesize();
}

struct pmukit_error *samplers_map(struct samplers *samplers, size_t pages, struct notices *notices)
{
	static const char fix[] = "raise ulimit -l or the sysctl kernel.perf_event_mlock_kb";
	size_t trying = pages ?: usual_pages(samplers);
	int number;

	vector_for_each(sampler, &samplers->all)
		TRY(assign_buffer(samplers, sampler));
	while ((number = map_rings(samplers, trying)) && (number == EPERM || number == ENOMEM) &&
	       !pages && trying > 1)
		trying /= 2;

	size_t bytes = trying * getpagesize();

	if (number == EPERM)
		return error_new(PMUKIT_DENIED, "may not lock %zu KiB for each CPU's buffer; %s%s",
		                 bytes / 1024, pages ? "lower -m, or " : "", fix);
	if (number)
		return error_system(number, "cannot map a buffer of %zu KiB", bytes / 1024);
	vector_for_each(buffer, &samplers->buffers)
		for (size_t i = 1; i < buffer->fds.count; i++)
			if (ioctl(buffer->fds.items[i], PERF_EVENT_IOC_SET_OUTPUT,
			          buffer->fds.items[0]) < 0)
				return error_system(errno, "cannot share the buffer of CPU %d",
				                    buffer->cpu);
	if (pages || bytes >= USUAL_BUFFER_BYTES)
		return NULL;
	return notices_add(notices, NOTICE_FALLBACK, NULL,
	                   "each CPU's buffer has only %zu KiB; if samples are lost, %s",
	                   bytes / 1024, fix);
}

void samplers_free(struct samplers *samplers)
{
	vector_for_each(buffer, &samplers->buffers) {
		ring_unmap(&buffer->ring);
		vector_free(&buffer->fds);
	}
	vector_for_each(sampler, &samplers->all)
		close(sampler->fd);
	vector_for_each(event, &samplers->events)
		vector_free(&event->ids);
	vector_free(&samplers->buffers);
	vector_free(&samplers->all);
	vector_free(&samplers->events);
	arena_free(&samplers->arena);
}

struct pmukit_error *samplers_enable(const struct samplers *samplers, enum sampler_choice choice)
{
	vector_for_each(sampler, &samplers->all) {
		const struct written_event *event = &samplers->events.items[sampler->event];

		if (!event->attr.disabled || event->attr.enable_on_exec ||
		    (choice == SAMPLERS_TRACKING && !event->attr.mmap))
			continue;
		if (ioctl(sampler->fd, PERF_EVENT_IOC_ENABLE, 0) < 0)
			return error_system(errno, "cannot start %s", event->name);
	}
	return NULL;
}

struct pmukit_error *samplers_switch(const struct samplers *samplers, bool on)
{
	vector_for_each(sampler, &samplers->all) {
		const struct written_event *event = &samplers->events.items[sampler->event];

		if (event->attr.disabled && !event->attr.mmap &&
		    ioctl(sampler->fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0) < 0)
			return error_system(errno, "cannot %s %s", on ? "start" : "stop",
			                    event->name);
	}
	return NULL;
}

void samplers_disable(const struct samplers *samplers)
{
	vector_for_each(sampler, &samplers->all)
		if (samplers->events.items[sampler->event].attr.disabled)
			ioctl(sampler->fd, PERF_EVENT_IOC_DISABLE, 0);
}

uint64_t samplers_lost(const struct samplers *samplers, const struct cpu_buffer *buffer)
{
	uint64_t total = 0;

	vector_for_each(sampler, &samplers->all) {
		struct {
			uint64_t value, id, lost;
		} reading;

		if (sampler->place.cpu == buffer->cpu &&
		    samplers->events.items[sampler->event].attr.read_format & PERF_FORMAT_LOST &&
		    read(sampler->fd, &reading, sizeof(reading)) == sizeof(reading))
			total += reading.lost;
	}
	return total;
}
