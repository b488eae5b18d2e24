#include "count/syscall.h"

#include "base/macros.h"
#include <errno.h>
#include <string.h>
#include <sys/syscall.h>

int perf_open(const struct perf_event_attr *attr, uint64_t config3, int pid, int cpu, int group_fd,
              unsigned long flags)
{
	/*
	 * A copy, because on E2BIG the kernel overwrites `size` with its own. It accepts a longer
	 * attr whose extra bytes are zero, so a retry with that size could only drop a request.
	 */
	union {
		struct perf_event_attr attr;
		unsigned char bytes[CONFIG3_OFFSET + sizeof(config3)];
	} request;

	memset(&request, 0, sizeof(request));
	memcpy(&request.attr, attr, sizeof(*attr));
	request.attr.size = sizeof(*attr);
	if (config3) {
		memcpy(request.bytes + CONFIG3_OFFSET, &config3, sizeof(config3));
		request.attr.size = sizeof(request);
	}

	long fd = syscall(SYS_perf_event_open, &request, pid, cpu, group_fd,
	                  flags | PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : (int)fd;
}
