#include "check.h"

#include "base/file.h"
#include "symbol/build_id.h"
#include "symbol/demangle.h"
#include "symbol/elf_symbols.h"
#include <gelf.h>
#include <link.h>
#include <sys/mman.h>

#define OWN_PATH "/proc/self/exe"

static long initialised_words[4] = { 1 };
static char zeroed_bytes[1 << 20];
static const char constant_bytes[64] = "constant";

static void check_demangled(const char *raw, const char *expected)
{
	AUTO_FREE char *name = demangle(raw);

	assert_string_equal(name ? name : "(not mangled)", expected);
}

TEST(names_are_demangled_as_perf_shows_them)
{
	check_demangled("_ZNK4shop4Cart5totalEi", "shop::Cart::total");
	check_demangled("_Znwm@plt", "operator new@plt");
	check_demangled("_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write");
	check_demangled("_RNvNtCs1234_4shop4cart5total", "shop::cart::total");
	check_demangled("_start", "(not mangled)");
	check_demangled("f", "(not mangled)");
}

/* Each argument names the one before it twice. */
static void check_doubling(const char *start, char last, const char *end)
{
	AUTO_TEXT struct text name = { 0 };

	text_add(&name, start);
	for (const char *digit = strchr("23456789ABCDEFGHIJKLMNOPQRSTUVWXY", last); *digit; digit++)
		text_printf(&name, "S1_IS%c_S%c_E", *digit, *digit);
	text_add(&name, end);
	check_demangled(text_string(&name), "(not mangled)");
}

TEST(names_that_would_never_end_stay_mangled)
{
	AUTO_TEXT struct text nested = { 0 };

	check_doubling("_Z1fI1a1bIS0_S0_E", '2', "E");
	check_doubling("_Z1fI1aDp1bI1cIS0_S0_E", '3', "EE");
	check_demangled("_ZZ1fIJidEEvDpT_EN1a1gEv", "f<int, double>(int, double)::a::g");
	text_add(&nested, "_RINvC1a1f");
	for (int i = 0; i < 5000; i++)
		text_add(&nested, "R");
	text_add(&nested, "uE");
	check_demangled(text_string(&nested), "(not mangled)");
	check_demangled("_RINvC1a1fFG_RL0_hEuE", "a::f::<for<'a> fn(&'a u8)>");
	check_demangled("_RNvNtCs1FGabcd_4shop3CFG9new_block", "shop::CFG::new_block");
	check_demangled("_RNvC1a1fINvC1a1fFGzzzzzzzzzz_EuE", "(not mangled)");
}

TEST(build_ids_differ_only_by_more_than_padding)
{
	struct build_id short_id = { 2, { 0xab, 0x01 } }, padded = { 20, { 0xab, 0x01 } };
	char text[BUILD_ID_TEXT_SIZE];

	assert_true(build_id_equal(&short_id, &padded));
	assert_false(build_id_equal(&(struct build_id){ 0 }, &(struct build_id){ .size = 20 }));
	padded.bytes[19] = 1;
	assert_false(build_id_equal(&short_id, &padded));
	assert_string_equal(build_id_format(&short_id, text), "ab01");
}

static const char *name_at(struct symbol_table *table, uint64_t address)
{
	struct symbol *symbol;

	assert_ok(symbol_table_find(table, address, &symbol));
	return symbol ? symbol->raw_name : "(none)";
}

TEST(the_innermost_symbol_wins)
{
	AUTO(symbol_table_free) struct symbol_table table = { 0 };
	const struct table_entry entries[] = {
		{ .start = 0x20, .size = 0x10, .name = "inner" },
		{ .start = 0, .size = 0x100, .name = "outer" },
		{ .start = 0x1100, .name = "last" },
	};

	assert_string_equal(name_at(&table, 0), "(none)");
	array_for_each(entry, entries)
		assert_ok(symbol_table_add(&table, *entry));
	assert_string_equal(name_at(&table, 0), "outer");
	assert_string_equal(name_at(&table, 0x2f), "inner");
	assert_string_equal(name_at(&table, 0x30), "outer");
	assert_string_equal(name_at(&table, 0x100), "(none)");
	assert_string_equal(name_at(&table, 0x2fff), "last");
	assert_string_equal(name_at(&table, 0x3000), "(none)");
}

static struct symbol_store *new_store(void)
{
	static const struct recording_header header = { .path = "", .hostname = "" };
	struct symbol_store *store;

	assert_ok(symbol_store_create(&header, &(struct symbol_options){ 0 }, &store));
	return store;
}

static int find_own_segment(struct dl_phdr_info *info, size_t size, void *context)
{
	struct mapping *mapping = context;
	uint32_t flag = mapping->protection & PROT_EXEC ? PF_X : PF_W;

	(void)size;
	for (const ElfW(Phdr) *header = info->dlpi_phdr;
	     header < info->dlpi_phdr + info->dlpi_phnum; header++) {
		if (header->p_type != PT_LOAD || !(header->p_flags & flag))
			continue;
		mapping->start = (info->dlpi_addr + header->p_vaddr) & ~BITS(0, 11);
		mapping->end = info->dlpi_addr + header->p_vaddr + header->p_filesz;
		mapping->file_offset = header->p_offset & ~BITS(0, 11);
	}
	return 1;
}

static struct mapping own_mapping(struct symbol_store *store, const char *path, uint32_t protection)
{
	struct mapping mapping = { .protection = protection };

	dl_iterate_phdr(find_own_segment, &mapping);
	assert_ok(
		symbol_store_binary(store, &(struct task_record){ .name = path }, &mapping.binary));
	return mapping;
}

static void check_variable(struct symbol_store *store, const struct mapping *mapping,
                           const void *variable, uint64_t offset, const char *name)
{
	struct location location;

	assert_ok(locate_data(store, mapping, (uintptr_t)variable + offset, &location));
	assert_string_equal(location.symbol ? symbol_name(store, location.symbol) : "(none)", name);
	if (location.symbol)
		assert_int_equal(location.address - location.symbol->start, offset);
}

TEST(variables_are_found_from_any_mapping)
{
	AUTO_POINTER(symbol_store_free) struct symbol_store *store = new_store();
	const uint32_t protections[] = { PROT_READ | PROT_EXEC, PROT_READ | PROT_WRITE };

	array_for_each(protection, protections) {
		struct mapping mapping = own_mapping(store, OWN_PATH, *protection);

		check_variable(store, &mapping, initialised_words, 8, "initialised_words");
		check_variable(store, &mapping, zeroed_bytes, 900000, "zeroed_bytes");
		check_variable(store, &mapping, constant_bytes, 63, "constant_bytes");
		check_variable(store, &mapping, new_store, 0, "(none)");
	}
}

TEST(a_file_that_shrinks_while_it_is_read_gives_an_error)
{
	AUTO_CLOSE int fd = memfd_create("copy", MFD_CLOEXEC);
	AUTO(symbol_table_free) struct symbol_table table = { 0 };
	AUTO_ELF_FILE struct elf_file file = { 0 };
	AUTO_TEXT struct text bytes = { 0 };
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	assert_ok(file_read(OWN_PATH, SIZE_MAX, &bytes));
	assert_ok(file_write_all(fd, bytes.data, bytes.length, path));
	assert_ok(elf_file_open(path, &file));
	assert_int_equal(ftruncate(fd, 100), 0);

	AUTO_POINTER(pmukit_error_free)
	struct pmukit_error *error = elf_read_symbols(&file, &file, SYMBOLS_FOR_CODE, &table);

	assert_non_null(error);
	check_contains(pmukit_error_message(error), "cannot be read");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_are_demangled_as_perf_shows_them),
		cmocka_unit_test(names_that_would_never_end_stay_mangled),
		cmocka_unit_test(build_ids_differ_only_by_more_than_padding),
		cmocka_unit_test(the_innermost_symbol_wins),
		cmocka_unit_test(a_file_that_shrinks_while_it_is_read_gives_an_error),
		cmocka_unit_test(variables_are_found_from_any_mapping),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
