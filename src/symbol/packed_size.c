#define ZLIB_CONST
#include "symbol/packed_size.h"

#include "base/cursor.h"
#include <endian.h>
#include <zlib.h>
#include <zstd.h>

#define SCRATCH_SIZE 16384
#define XZ_HEADER_SIZE 12
#define GZIP_WINDOW_BITS (16 + MAX_WBITS)

DEFINE_AUTO_POINTER(ZSTD_freeDCtx, ZSTD_DCtx)

static unsigned take_byte(struct cursor *cursor)
{
	const uint8_t *byte = cursor_take(cursor, 1);

	return byte ? *byte : 0;
}

/* Each LZMA2 chunk states both of its sizes, and the decoder holds it to them. */
static uint64_t xz_block_size(struct cursor *cursor)
{
	uint64_t total = 0;

	for (unsigned control; (control = take_byte(cursor));) {
		uint64_t size = cursor_u16(cursor) + 1U;

		if (control < 0x80) {
			cursor_take(cursor, size);
		} else {
			size += (control & 0x1f) << 16;
			cursor_take(cursor, cursor_u16(cursor) + 1U + (control >= 0xc0));
		}
		total += size;
	}
	return total;
}

static uint64_t xz_size(const uint8_t *bytes, size_t size)
{
	struct cursor cursor = cursor_over(bytes, size, BYTE_ORDER != BIG_ENDIAN);
	const uint8_t *header = cursor_take(&cursor, XZ_HEADER_SIZE);
	unsigned check = header ? header[7] & 15 : 0;
	uint64_t total = 0;

	/* A block starts with the length of its header, and the index after the last with 0. */
	for (uint64_t words; (words = take_byte(&cursor));) {
		cursor_take(&cursor, 4 * words + 3);
		total += xz_block_size(&cursor);
		cursor_take(&cursor,
		            -(size_t)(cursor.at - bytes) % 4 + (check ? 4U << (check - 1) / 3 : 0));
	}
	return total;
}

static uint64_t gzip_size(const uint8_t *bytes, size_t size, uint64_t limit)
{
	z_stream stream = { .next_in = bytes, .avail_in = MIN(size, UINT32_MAX) };
	uint8_t scratch[SCRATCH_SIZE];

	for (int result = inflateInit2(&stream, GZIP_WINDOW_BITS);
	     result == Z_OK && stream.total_out <= limit; result = inflate(&stream, Z_NO_FLUSH)) {
		stream.next_out = scratch;
		stream.avail_out = sizeof(scratch);
	}
	inflateEnd(&stream);
	return stream.total_out;
}

static uint64_t zstd_size(const uint8_t *bytes, size_t size, uint64_t limit)
{
	AUTO_POINTER(ZSTD_freeDCtx) ZSTD_DCtx *context = ZSTD_createDCtx();
	ZSTD_inBuffer input = { bytes, size, 0 };
	uint8_t scratch[SCRATCH_SIZE];
	uint64_t total = 0;

	while (context && total <= limit) {
		ZSTD_outBuffer output = { scratch, sizeof(scratch), 0 };

		if (ZSTD_isError(ZSTD_decompressStream(context, &output, &input)) ||
		    (!output.pos && input.pos == size))
			break;
		total += output.pos;
	}
	return total;
}

#define STARTS_WITH(magic) (size >= sizeof(magic) - 1 && !memcmp(bytes, magic, sizeof(magic) - 1))

uint64_t unpacked_size(const uint8_t *bytes, size_t size, uint64_t limit)
{
	if (STARTS_WITH("\3757zXZ\0"))
		return xz_size(bytes, size);
	if (STARTS_WITH("\x1f\x8b"))
		return gzip_size(bytes, size, limit);
	return STARTS_WITH("\x28\xb5\x2f\xfd") ? zstd_size(bytes, size, limit) : 0;
}
