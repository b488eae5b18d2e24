#define ZLIB_CONST
#include "symbol/unpack.h"

#include "base/cursor.h"
#include <endian.h>
#include <zlib.h>
#include <zstd.h>

#define STARTS_WITH(magic) (size >= sizeof(magic) - 1 && !memcmp(bytes, magic, sizeof(magic) - 1))
#define PIECE_SIZE 16384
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

uint64_t xz_unpacked_size(const uint8_t *bytes, size_t size)
{
	if (!STARTS_WITH("\3757zXZ\0"))
		return 0;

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

static void unpack_gzip(const uint8_t *bytes, size_t size, uint64_t limit, struct text *unpacked)
{
	z_stream stream = { .next_in = bytes, .avail_in = MIN(size, UINT32_MAX) };
	uint8_t piece[PIECE_SIZE];

	for (int result = inflateInit2(&stream, GZIP_WINDOW_BITS);
	     result == Z_OK && unpacked->length <= limit && !unpacked->failed;) {
		stream.next_out = piece;
		stream.avail_out = sizeof(piece);
		result = inflate(&stream, Z_NO_FLUSH);
		text_add_bytes(unpacked, piece, stream.next_out - piece);
	}
	inflateEnd(&stream);
}

static void unpack_zstd(const uint8_t *bytes, size_t size, uint64_t limit, struct text *unpacked)
{
	AUTO_POINTER(ZSTD_freeDCtx) ZSTD_DCtx *context = ZSTD_createDCtx();
	ZSTD_inBuffer input = { bytes, size, 0 };
	uint8_t piece[PIECE_SIZE];

	unpacked->failed |= !context;
	while (unpacked->length <= limit && !unpacked->failed) {
		ZSTD_outBuffer output = { piece, sizeof(piece), 0 };

		if (ZSTD_isError(ZSTD_decompressStream(context, &output, &input)) ||
		    (!output.pos && input.pos == size))
			break;
		text_add_bytes(unpacked, piece, output.pos);
	}
}

void unpack(const uint8_t *bytes, size_t size, uint64_t limit, struct text *unpacked)
{
	if (STARTS_WITH("\x1f\x8b"))
		unpack_gzip(bytes, size, limit, unpacked);
	else if (STARTS_WITH("\x28\xb5\x2f\xfd"))
		unpack_zstd(bytes, size, limit, unpacked);
}
