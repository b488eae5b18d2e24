/*
 * Usage: sample_event TYPE CONFIG PERIOD. Samples a loop in user mode, and prints the event's
 * count, the number of samples, and how many of them fell in the loop.
 */
#include <err.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define RING_PAGES 16

struct sample {
	struct perf_event_header header;
	uint64_t address;
};

/* The linker marks the ends of the loop's section. */
extern const char loop_start[] __asm__("__start_sampled"), loop_end[] __asm__("__stop_sampled");

__attribute__((noinline, section("sampled"))) static void loop(void)
{
	for (volatile int i = 0; i < 1000000; i++)
		continue;
}

int main(int argc, char **argv)
{
	if (argc != 4)
		errx(2, "usage: sample_event TYPE CONFIG PERIOD");

	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = (uint32_t)strtoul(argv[1], NULL, 0),
		.config = strtoull(argv[2], NULL, 0),
		.sample_period = strtoull(argv[3], NULL, 0),
		.sample_type = PERF_SAMPLE_IP,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
	int file = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0UL);

	if (file < 0)
		err(2, "perf_event_open");

	/* Writable, so that a full ring stops and does not wrap. */
	struct perf_event_mmap_page *ring = mmap(NULL, (size_t)getpagesize() * (RING_PAGES + 1),
	                                         PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
	unsigned long long count, samples = 0, in_loop = 0;

	if (ring == MAP_FAILED)
		err(2, "mmap");
	loop();
	if (ioctl(file, PERF_EVENT_IOC_DISABLE, 0) || read(file, &count, sizeof(count)) < 0)
		err(2, "cannot read the count");
	for (uint64_t offset = 0; offset < ring->data_head;) {
		const struct sample *record = (void *)((char *)ring + ring->data_offset + offset);

		if (record->header.type == PERF_RECORD_SAMPLE) {
			samples++;
			in_loop += record->address >= (uintptr_t)loop_start &&
			           record->address < (uintptr_t)loop_end;
		}
		offset += record->header.size;
	}
	printf("%llu %llu %llu\n", count, samples, in_loop);
	return 0;
}
