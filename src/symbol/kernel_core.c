/* The kernel's memory as an ELF file: /proc/kcore, or the copy that `perf record --kcore` makes. */
#include "base/file.h"
#include "base/scan.h"
#include "symbol/kallsyms.h"
#include "symbol/kernel.h"
#include "symbol/search.h"
#include <errno.h>
#include <fcntl.h>

#define LIVE_CORE "/proc/kcore"

/* It is as large as the address space, and one of the files that a recording may not name. */
static struct pmukit_error *open_live_core(struct elf_file *core)
{
	int fd = open(LIVE_CORE, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return error_system(errno, "cannot open " LIVE_CORE);
	elf_version(EV_CURRENT);
	*core = (struct elf_file){ .elf = elf_begin(fd, ELF_C_READ, NULL), .fd = fd };
	if (core->elf)
		return NULL;
	close(fd);
	return error_new(PMUKIT_INVALID, "cannot read " LIVE_CORE ": %s", elf_errmsg(-1));
}

static struct pmukit_error *find_shift(const struct binary *binary, const char *list,
                                       uint64_t *shift)
{
	const struct binary_contents *contents = binary->contents;
	AUTO_POINTER(kallsyms_free) struct kallsyms *kallsyms = NULL;
	AUTO(symbol_table_free) struct symbol_table table = { 0 };

	TRY(kallsyms_open(list, binary->kind == BINARY_KERNEL ? contents->symbol_name : "",
	                  &kallsyms));
	if (binary->kind == BINARY_KERNEL) {
		*shift = kallsyms_reference_address(kallsyms) - contents->reference_address;
		return NULL;
	}
	*shift = contents->module_start;
	TRY(kallsyms_read_module(kallsyms, binary->name, contents->module_start, &table));
	return table.entries.count
	               ? NULL
	               : error_new(PMUKIT_NOT_FOUND, "it is no longer loaded where it was");
}

struct pmukit_error *kernel_open_core(struct symbol_store *store, const struct binary *binary,
                                      struct elf_file *core, uint64_t *shift)
{
	const char *saved = store->header->kallsyms;

	if (saved) {
		const char *path = arena_printf(&store->arena, "%.*skcore",
		                                (int)(basename(saved) - saved), saved);

		TRY_ALLOC(path);
		TRY(find_shift(binary, saved, shift));
		return elf_file_open(path, core);
	}
	if (!recorded_kernel_is_running(store) ||
	    (binary->kind == BINARY_MODULE && running_module_differs(binary)))
		return error_new(PMUKIT_NOT_FOUND, "it is not the one that is running");
	TRY(find_shift(binary, LIVE_KALLSYMS, shift));
	return open_live_core(core);
}
