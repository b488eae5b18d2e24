#include "output/flush.h"

#include <errno.h>

struct pmukit_error *output_flush(FILE *out, const char *name)
{
	/* The errno of an earlier failure is gone, and one more byte brings it back. */
	if (ferror(out))
		putc('\n', out);
	if (fflush(out) != 0)
		return error_system(errno, "cannot write %s", name);
	return ferror(out) ? error_system(EIO, "cannot write %s", name) : NULL;
}
