/*
 * Errors. A function that can fail returns NULL on success and an error otherwise; its results go
 * to its last parameters and are valid only on success. The caller frees the error.
 */
#ifndef PMUKIT_ERROR_H
#define PMUKIT_ERROR_H

#define PMUKIT_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

struct pmukit_error;

/* Later releases may add causes: treat an unknown one as a general failure. */
enum pmukit_cause {
	PMUKIT_NO_MEMORY = 1,
	PMUKIT_SYSTEM = 2,      /* A system call failed: see pmukit_error_errno(). */
	PMUKIT_INVALID = 3,     /* Malformed text, file or argument. */
	PMUKIT_NOT_FOUND = 4,   /* No such event, CPU, PMU or metric. */
	PMUKIT_UNSUPPORTED = 5, /* Well formed, but this machine cannot do it. */
	PMUKIT_DENIED = 6,      /* The user lacks a permission. */
	PMUKIT_LIMIT = 7,       /* Input past a documented limit. */
};

/* Names the cause and the place. It may span lines, and lives as long as the error. */
PMUKIT_API const char *pmukit_error_message(const struct pmukit_error *error);
PMUKIT_API enum pmukit_cause pmukit_error_cause(const struct pmukit_error *error);
/* The errno behind the error, or 0. */
PMUKIT_API int pmukit_error_errno(const struct pmukit_error *error);
/* Accepts NULL. */
PMUKIT_API void pmukit_error_free(struct pmukit_error *error);

#ifdef __cplusplus
}
#endif

#endif
