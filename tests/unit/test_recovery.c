/* Each case is a function's bytes, and the offset at which the timer stopped it. */
#include "check.h"
#include "recovery/x86_site.h"
#include <endian.h>

#define START 0x1000
#define TABLE 0x2000
#define BIAS 0x550000000000
#define POINTER 0x7f0000001000

enum {
	AX,
	CX,
	DX,
	BX,
	SP,
	BP,
	SI,
	DI
};

/* At TABLE: one entry, which leads to offset 14. */
static const uint8_t jump_table[] = { 0x0e, 0xf0, 0xff, 0xff };

static struct recovered_access recover(const char *code, size_t size, size_t offset,
                                       const uint64_t *registers)
{
	struct x86_section sections[] = {
		{ START, size, (const uint8_t *)code },
		{ TABLE, sizeof(jump_table), jump_table },
	};
	struct x86_image image = { .sections = { sections, ARRAY_SIZE(sections), 0 } };
	AUTO(x86_function_free) struct x86_function function = { 0 };
	AUTO(x86_site_free) struct x86_site site = { 0 };
	struct recovered_access access;

	if (x86_decoder_missing())
		skip();
	assert_ok(x86_function_decode(&function, &image, START, size));
	assert_ok(x86_site_plan(&site, &function, START + offset));
	x86_site_apply(&site, BIAS + START + offset, registers, &access);
	return access;
}

/* A ret follows the code, and AFTER samples that ret. */
#define AT(offset, code, ...) \
	recover(code "\xc3", sizeof(code), offset, (uint64_t[X86_REGISTERS]){ __VA_ARGS__ })
#define AFTER(code, ...) AT(sizeof(code) - 1, code, __VA_ARGS__)

static void expect(struct recovered_access access, enum recovery_outcome outcome, uint64_t address)
{
	assert_int_equal(access.outcome, outcome);
	assert_int_equal(access.address, address);
}

static void exact(struct recovered_access access, uint64_t address)
{
	expect(access, RECOVERED_EXACT, address);
}

static void unknown(struct recovered_access access, const char *why)
{
	expect(access, RECOVERED_UNKNOWN, 0);
	check_contains(access.why_unknown, why);
}

TEST(addressing_modes)
{
	/* mov rax,[rsi+rcx*8-8]; mov eax,[rip+16]; mov eax,[esi+ecx] */
	exact(AFTER("\x48\x8b\x44\xce\xf8", [SI] = POINTER, [CX] = 3), POINTER + 16);
	exact(AFTER("\x8b\x05\x10\0\0\0", 0), BIAS + START + 6 + 16);
	exact(AFTER("\x67\x8b\x04\x0e", [SI] = POINTER, [CX] = UINT32_MAX), 0xfff);
}

TEST(the_operand_is_described)
{
	/* nop; lock add [rdx+8],eax */
	struct recovered_access access = AFTER("\x90\xf0\x01\x42\x08", [DX] = POINTER);

	assert_int_equal(access.instruction, BIAS + START + 1);
	assert_int_equal(access.size, 4);
	assert_int_equal(access.base_register, 1);
	assert_int_equal(access.displacement, 8);
	assert_true(access.reads && access.writes && access.is_locked && !access.has_index);
}

TEST(stack_and_strings)
{
	/* push rbx; pop rbx; stosq; scasb; movsb; rep stosb midway and finished */
	exact(AFTER("\x53", [SP] = POINTER), POINTER);
	exact(AFTER("\x5b", [SP] = POINTER), POINTER - 8);
	exact(AFTER("\x48\xab", [DI] = POINTER), POINTER - 8);
	exact(AFTER("\xae", [DI] = POINTER), POINTER - 1);
	unknown(AFTER("\xa4", 0), "two addresses");
	exact(AT(1, "\x90\xf3\xaa", [DI] = POINTER), POINTER);
	unknown(AFTER("\xf3\xaa", [DI] = POINTER), "overwrote");
}

TEST(operands_that_are_no_access)
{
	/* lea rax,[rsi]; nop [rax]; prefetcht0 [rax] */
	expect(AFTER("\x48\x8d\x06", 0), RECOVERED_NO_ACCESS, 0);
	expect(AFTER("\x0f\x1f\x00", 0), RECOVERED_NO_ACCESS, 0);
	expect(AFTER("\x0f\x18\x08", 0), RECOVERED_NO_ACCESS, 0);
}

TEST(addresses_that_samples_do_not_hold)
{
	/* mov eax,fs:[rsi]; vpgatherdd ymm0,[rsi+ymm1*4],ymm2; bts [rsi],eax */
	unknown(AFTER("\x64\x8b\x06", 0), "thread-local");
	unknown(AFTER("\xc4\xe2\x6d\x90\x04\x8e", 0), "vector");
	unknown(AFTER("\x0f\xab\x06", 0), "beyond");
}

TEST(a_chase_needs_a_surviving_copy)
{
	/* mov rax,[rax], alone, after mov rdx,rax, and after mov edx,eax */
	unknown(AFTER("\x48\x8b\x00", [AX] = POINTER), "overwrote");
	exact(AFTER("\x48\x89\xc2\x48\x8b\x00", [AX] = 1, [DX] = POINTER), POINTER);
	unknown(AFTER("\x89\xc2\x48\x8b\x00", [AX] = POINTER, [DX] = 5), "overwrote");
	/* The copy is lost: mov rdx,rax; mov dl,1; mov rax,[rax] */
	unknown(AFTER("\x48\x89\xc2\xb2\x01\x48\x8b\x00", [DX] = POINTER), "overwrote");
}

TEST(an_index_is_computed_again)
{
	/* mov rax,rdx; shr rax,32; and eax,255; mov eax,[rsi+rax*4] */
	exact(AFTER("\x48\x89\xd0\x48\xc1\xe8\x20\x25\xff\0\0\0\x8b\x04\x86", [SI] = POINTER,
	            [DX] = 0x123400000000),
	      POINTER + 0xd0);
	/* movsxd rax,edx; add edx,1; mov eax,[rsi+rax*4] */
	exact(AFTER("\x48\x63\xc2\x83\xc2\x01\x8b\x04\x86", [SI] = POINTER, [DX] = 0), POINTER - 4);
	/* movzx eax,dh is not the low byte. */
	expect(AFTER("\x0f\xb6\xc6\x8b\x04\x86", [SI] = POINTER, [DX] = 7), RECOVERED_BASE,
	       POINTER);
}

TEST(a_base_must_be_a_pointer)
{
	/* mov eax,[rsi+rax*4-4]; mov eax,[rax+rsi]; mov eax,[rax+rsi*4] */
	expect(AFTER("\x8b\x44\x86\xfc", [SI] = POINTER), RECOVERED_BASE, POINTER);
	expect(AFTER("\x8b\x04\x30", [SI] = POINTER), RECOVERED_BASE, POINTER);
	unknown(AFTER("\x8b\x04\x30", [SI] = 0x500000), "overwrote");
	unknown(AFTER("\x8b\x04\xb0", [SI] = POINTER), "overwrote");
}

TEST(ways_in)
{
	/* je over mov eax,[rsi]; call rax; the function's start; the middle of an instruction */
	unknown(AFTER("\x74\x02\x8b\x06", 0), "several ways");
	unknown(AFTER("\xff\xd0", 0), "after a call");
	unknown(AT(0, "\x8b\x06", 0), "after a call");
	unknown(AT(1, "\x8b\x06", 0), "not the start");
	/* mov eax,0x068b0000 ends in the bytes of a load. */
	expect(AFTER("\xb8\0\0\x8b\x06", 0), RECOVERED_NO_ACCESS, 0);
}

TEST(a_comparison_is_fused_with_its_branch)
{
	/* cmp [rsi],eax; je past a ret and padding */
	exact(AT(4, "\x39\x06\x74\x02\xc3\x90", [SI] = POINTER), POINTER);
	exact(AFTER("\x39\x06\x74\x02\xc3\x90", [SI] = POINTER), POINTER);
}

TEST(both_ways_in_made_the_comparison)
{
	/* cmp [rsi],eax; je over inc ecx, over inc rsi, and over mov ecx,[rdi] */
	exact(AFTER("\x39\x06\x74\x02\xff\xc1", [SI] = POINTER), POINTER);
	unknown(AFTER("\x39\x06\x74\x03\x48\xff\xc6", [SI] = POINTER), "overwrote");
	unknown(AFTER("\x39\x06\x74\x02\x8b\x0f", [SI] = POINTER), "several ways");
	/* cmp [rsi],eax; je out; loop: mov rsi,[rdi]; cmp [rsi],eax; jne loop */
	exact(AT(4, "\x39\x06\x74\x07\x48\x8b\x37\x39\x06\x75\xf9", [SI] = POINTER), POINTER);
	/* The same, entered after cmp [rdx],eax, and after no comparison. */
	unknown(AT(4, "\x39\x02\x74\x07\x48\x8b\x37\x39\x06\x75\xf9", 0), "several ways");
	unknown(AT(1, "\x90\x48\x8b\x37\x39\x06\x75\xf9", 0), "several ways");
}

TEST(jump_tables)
{
	/* lea rdx,[TABLE]; jmp rax; nop; mov eax,[rsi]; mov ecx,[rdi] */
#define SWITCH "\x48\x8d\x15\xf9\x0f\0\0\xff\xe0\x90\x8b\x06\x8b\x0f"
	unknown(AFTER(SWITCH, [DI] = POINTER), "indirect jump");
	exact(AT(12, SWITCH, [SI] = POINTER), POINTER);
	unknown(AFTER("\xff\xe0\x8b\x06", 0), "unknown places");
}

TEST(a_function_past_the_limit_is_not_decoded)
{
	static char code[(2 << 20) + 1];

	unknown(recover(code, sizeof(code), 0, (uint64_t[X86_REGISTERS]){ 0 }), "too large");
}

TEST(jump_tables_are_read_only_so_far)
{
	/* lea rax,[rip+0xff9], which is TABLE; jmp rax; ret */
	static const uint8_t code[] = { 0x48, 0x8d, 0x05, 0xf9, 0x0f, 0, 0, 0xff, 0xe0, 0xc3 };
	const size_t size = sizeof(uint32_t) << 24;

	if (x86_decoder_missing())
		skip();

	AUTO_FREE uint32_t *table = malloc(size);
	struct x86_section sections[] = { { START, sizeof(code), code },
		                          { TABLE, size, (const uint8_t *)table } };
	struct x86_image image = { .sections = { sections, ARRAY_SIZE(sections), 0 } };
	AUTO(x86_function_free) struct x86_function function = { 0 };

	assert_non_null(table);
	for (size_t i = 0; i < size / sizeof(*table); i++)
		table[i] = htole32(START - TABLE);
	assert_ok(x86_function_decode(&function, &image, START, sizeof(code)));
	check_contains(function.why_unusable ?: "", "too large");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(addressing_modes),
		cmocka_unit_test(a_function_past_the_limit_is_not_decoded),
		cmocka_unit_test(jump_tables_are_read_only_so_far),
		cmocka_unit_test(the_operand_is_described),
		cmocka_unit_test(stack_and_strings),
		cmocka_unit_test(operands_that_are_no_access),
		cmocka_unit_test(addresses_that_samples_do_not_hold),
		cmocka_unit_test(a_chase_needs_a_surviving_copy),
		cmocka_unit_test(an_index_is_computed_again),
		cmocka_unit_test(a_base_must_be_a_pointer),
		cmocka_unit_test(ways_in),
		cmocka_unit_test(a_comparison_is_fused_with_its_branch),
		cmocka_unit_test(both_ways_in_made_the_comparison),
		cmocka_unit_test(jump_tables),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
