/* The tables of embedded names, before compression, whose checksum would stop any change. */
#include "fuzz.h"
#include "symbol/embedded.h"
#include "symbol/embedded_format.h"
#include <endian.h>
#include <sys/mman.h>
#include <zstd.h>

static void read_code(struct symbol_store *store, struct binary *binary,
                      const struct symbol *symbol)
{
	struct function_code code = { 0 };

	if (succeeded(function_code_read(store, binary, symbol, &code)))
		REQUIRE(code.bytes.length <= symbol->size);
	text_free(&code.bytes);
}

static void ask(struct symbol_store *store, struct debug_info *debug, struct task_record record)
{
	AUTO_VECTOR struct source_frame_vector frames = { 0 };
	struct mapping mapping = { .end = 0x100 };
	struct location location;

	record.protection = PROT_EXEC;
	record.length = mapping.end;
	REQUIRE(succeeded(symbol_store_binary(store, &record, &mapping.binary)));
	for (uint64_t address = 0; address < 4; address++) {
		bool is_known;

		REQUIRE(succeeded(embedded_locate(store, &mapping, address, address * 5, &location,
		                                  &is_known)));
		if (!is_known)
			continue;
		REQUIRE(!location.symbol || strlen(symbol_name(store, location.symbol)) < SIZE_MAX);
		if (location.symbol)
			read_code(store, mapping.binary, location.symbol);
		REQUIRE(succeeded(
			debug_source_frames(debug, mapping.binary, location.address, &frames)));
	}
	vector_for_each(frame, &frames)
		REQUIRE(strlen(frame->function ?: "") + strlen(frame->file ?: "") < SIZE_MAX);
}

static void unwind(const struct symbol_store *store)
{
	AUTO_VECTOR struct address_vector stack = { 0 };
	struct sample sample = { .event = &(struct recorded_event){ 0 }, .time = 1 };
	bool whole, is_known;

	REQUIRE(succeeded(embedded_unwind(store, &sample, &stack, &whole, &is_known)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	size_t room = ZSTD_compressBound(size);
	AUTO_FREE uint64_t *trailer = malloc(sizeof(*trailer) + room);
	struct recording_header header = { .path = "", .hostname = "", .file_size = 1 };
	struct symbol_options options = { .symfs = fuzz_folder(), .build_id_dir = fuzz_folder() };
	AUTO_POINTER(symbol_store_free) struct symbol_store *store = NULL;
	AUTO_POINTER(debug_info_free) struct debug_info *debug = NULL;

	REQUIRE(trailer);
	*trailer = htole64(EMBEDDED_VERSION);
	header.trailer = (uint8_t *)trailer;
	header.trailer_size = sizeof(*trailer) + ZSTD_compress(trailer + 1, room, data, size, -5);
	REQUIRE(succeeded(symbol_store_create(&header, &options, &store)));
	REQUIRE(succeeded(debug_info_create(store, &header, &debug)));
	ask(store, debug, (struct task_record){ .name = "/app" });
	ask(store, debug, (struct task_record){ .name = "//anon", .pid = 1 });
	ask(store, debug, (struct task_record){ .name = "/cache.bin", .pid = 1 });
	unwind(store);
	return 0;
}
