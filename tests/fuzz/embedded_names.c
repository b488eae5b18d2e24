/* The tables of embedded names, before compression, whose checksum would stop any change. */
#include "fuzz.h"
#include "memory/embedded_accesses.h"
#include "object/type_layout.h"
#include "symbol/embedded.h"
#include "symbol/embedded_format.h"
#include <endian.h>
#include <sys/mman.h>
#include <zstd.h>

static void read_code(struct symbol_store *store, struct binary *binary,
                      const struct symbol *symbol)
{
	struct function_code code = { 0 };
	struct operand_names names = { 0 };

	if (embedded_name_operands(store, symbol, 0, &names))
		REQUIRE(strlen(names.field ?: "") +
		                strlen(names.variable ? names.variable->raw_name : "") <
		        SIZE_MAX);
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

static void read_accesses(struct analysis *analysis)
{
	AUTO_POINTER(object_store_free) struct object_store *objects = NULL;
	AUTO_VECTOR struct distance_vector distances = { 0 };
	AUTO_NOTICES struct notices notices = { 0 };

	REQUIRE(succeeded(object_store_create(analysis, NULL, true, &objects)));

	AUTO(embedded_accesses_free)
	struct embedded_accesses accesses = { analysis->symbols, objects, .shows_stacks = true };

	for (uint64_t time = 0; time < 4; time++) {
		struct sample sample = { .event = &(struct recorded_event){ 0 }, .time = time };
		struct memory_access access = { &sample, .task = &(struct task_view){ 0 } };

		REQUIRE(succeeded(embedded_accesses_find(&accesses, &access)));
		if (!accesses.latest)
			continue;
		REQUIRE(succeeded(embedded_accesses_companions(&accesses, &distances)));
		REQUIRE(succeeded(embedded_access_notices(analysis->symbols, &notices)));
		REQUIRE(access.place.object && !access.place.field == !access.place.record);
		if (access.place.record)
			vector_for_each(member, &access.place.record->members)
				REQUIRE(member->name && member->alignment && member->type->element);
	}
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
	read_accesses(&(struct analysis){ .header = &header, .symbols = store, .debug = debug });
	return 0;
}
