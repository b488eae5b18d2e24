/* A compiled catalog, with its size and checksums put right, as the installed file and an import.
 */
#include "catalog/format.h"
#include "events.h"

static void seal(char *bytes, size_t size)
{
	struct stored_header *header = (struct stored_header *)bytes;
	size_t start = offsetof(struct stored_header, body_checksum);
	size_t index_size = le32toh(header->index_size);

	if (index_size < sizeof(*header) || index_size > size)
		return;
	header->size = htole32((uint32_t)size);
	header->body_checksum = htole64(stored_checksum(bytes + index_size, size - index_size));
	header->index_checksum = htole64(stored_checksum(bytes + start, index_size - start));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *bytes = fuzz_string(data, size);

	if (size >= sizeof(struct stored_header))
		seal(bytes, size);
	REQUIRE(setenv("XDG_DATA_HOME", fuzz_folder(), 1) == 0);
	fuzz_file("pmukit/imports/a.catalog", bytes, size);
	use_catalog(bytes, size);
	return 0;
}
