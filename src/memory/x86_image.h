/* A binary's bytes by its own addresses, and where its functions lie. */
#pragma once

#include "base/cursor.h"
#include "base/vector.h"

struct Elf;

struct x86_section {
	uint64_t address, size;
	const uint8_t *bytes; /* NULL until it is needed. */
	size_t index;
};

/* Zero it. */
struct x86_image {
	struct Elf *elf;
	VECTOR(struct x86_section) sections;
	uint64_t frame_index; /* The address of .eh_frame_hdr, or 0. */
	bool is_fixed;        /* Not position-independent: a displacement can be an address. */
};

/* The image is empty unless the file holds x86-64 code. */
MUST_CHECK struct pmukit_error *x86_image_open(struct x86_image *image, struct Elf *elf);
void x86_image_free(struct x86_image *image);

/* Up to the end of the section; empty if the file has no bytes there. */
struct cursor x86_image_at(struct x86_image *image, uint64_t address);
/* From the call frame information, which stripped binaries keep. */
bool x86_image_function(struct x86_image *image, uint64_t address, uint64_t *start, uint64_t *size);
