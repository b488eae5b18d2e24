/* What the fuzz targets share. A target aborts when pmukit breaks a promise. */
#pragma once

#include "base/error.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition) \
	do { \
		if (!(condition)) \
			fuzz_fail(__FILE__, __LINE__, #condition); \
	} while (0)

_Noreturn void fuzz_fail(const char *file, int line, const char *condition);
/* Whether there was no error. An error must have a message, and is freed. */
bool succeeded(struct pmukit_error *error);
/* The input with a NUL after it, for the caller to free. */
char *fuzz_string(const uint8_t *data, size_t size);
/* A folder of this process's own, which goes when it exits. */
const char *fuzz_folder(void);
/* Writes a file in that folder, making its parents. The path lasts until the next call. */
const char *fuzz_file(const char *name, const void *data, size_t size);
