#include "encode_libpfm.h"

#include <perfmon/pfmlib_perf_event.h>

bool libpfm_start(void)
{
	return pfm_initialize() == PFM_SUCCESS;
}

bool libpfm_encode(const char *name, uint64_t *config)
{
	struct perf_event_attr attr = { .size = sizeof(attr) };
	pfm_perf_encode_arg_t argument = { .attr = &attr, .size = sizeof(argument) };
	int result =
		pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &argument);

	*config = attr.config;
	return result == PFM_SUCCESS;
}
