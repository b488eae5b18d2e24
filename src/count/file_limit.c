#include "count/file_limit.h"

#include <errno.h>

struct pmukit_error *file_limit_raise(struct rlimit *before)
{
	if (getrlimit(RLIMIT_NOFILE, before) < 0)
		return error_system(errno, "cannot read the limit on open files");
	/* A refusal matters only if the descriptors run out, and that has its own message. */
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ before->rlim_max, before->rlim_max });
	return NULL;
}
