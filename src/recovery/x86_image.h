/* A binary's bytes by its own addresses, and where its functions lie. */
#pragma once

#include "base/cursor.h"
#include "symbol/elf_file.h"

struct x86_section {
	uint64_t address, size;
	const uint8_t *bytes;
};

/* Zero it. */
struct x86_image {
	struct elf_file file; /* It holds the bytes. */
	VECTOR(struct x86_section) sections;
	uint64_t frame_index; /* The address of .eh_frame_hdr, or 0. */
	bool is_fixed;        /* Not position-independent: a displacement can be an address. */
};

/* Open `file` first; this detaches it. There are no sections unless it holds x86-64 code. */
MUST_CHECK struct pmukit_error *x86_image_read(struct x86_image *image);
void x86_image_free(struct x86_image *image);

/* Up to the end of the section; empty if the file has no bytes there. */
struct cursor x86_image_at(const struct x86_image *image, uint64_t address);
/* From the call frame information, which stripped binaries keep. */
bool x86_image_function(const struct x86_image *image, uint64_t address, uint64_t *start,
                        uint64_t *size);
