/* The release of the headers, and of the library that is loaded. */
#ifndef PMUKIT_VERSION_H
#define PMUKIT_VERSION_H

#include <pmukit/error.h>

#define PMUKIT_VERSION_MAJOR 0
#define PMUKIT_VERSION_MINOR 2
#define PMUKIT_VERSION_PATCH 0
#define PMUKIT_VERSION "0.2.0"

/* For the preprocessor: #if PMUKIT_VERSION_NUMBER >= PMUKIT_MAKE_VERSION(0, 2, 0) */
#define PMUKIT_MAKE_VERSION(major, minor, patch) ((major)*1000000 + (minor)*1000 + (patch))
#define PMUKIT_VERSION_NUMBER \
	PMUKIT_MAKE_VERSION(PMUKIT_VERSION_MAJOR, PMUKIT_VERSION_MINOR, PMUKIT_VERSION_PATCH)

#ifdef __cplusplus
extern "C" {
#endif

/* The library's PMUKIT_VERSION, which may be later than the one that the program was built with. */
PMUKIT_API const char *pmukit_version(void);

#ifdef __cplusplus
}
#endif

#endif
