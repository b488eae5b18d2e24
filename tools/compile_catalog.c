/* Compiles the installed catalog: compile-catalog OUTPUT OWN-TREE [KERNEL-TREE] */
#include "base/file.h"
#include "catalog/tree.h"
#include <stdio.h>

/* A newer kernel may hold entries that this release cannot read. They must not stop the build. */
static struct pmukit_error *read_tree(struct tree *tree, const char *folder)
{
	TRY(tree_read(tree, folder));
	vector_for_each(finding, &tree->findings) {
		AUTO_TEXT struct text line = { 0 };

		if (finding->severity != SEVERITY_ERROR && finding->kind != FINDING_SKIPPED)
			continue;
		finding_format(finding, &line);
		fprintf(stderr, "warning: %s\n", text_string(&line));
	}
	return NULL;
}

static struct pmukit_error *compile(const char *output, const char *own_folder,
                                    const char *kernel_folder)
{
	AUTO(tree_free) struct tree own = { 0 };
	AUTO(tree_free) struct tree whole = { 0 };
	AUTO_TEXT struct text file = { 0 };

	TRY(read_tree(&own, own_folder));
	if (kernel_folder)
		TRY(read_tree(&whole, kernel_folder));
	TRY(tree_underlay(&whole, &own));
	TRY(tree_compile(&whole, kernel_folder ? "built in, with the kernel's tree" : "built in", 0,
	                 &file));
	return file_replace(output, file.data, file.length);
}

int main(int argc, char **argv)
{
	if (argc != 3 && argc != 4) {
		fputs("Usage: compile-catalog OUTPUT OWN-TREE [KERNEL-TREE]\n", stderr);
		return 2;
	}

	struct pmukit_error *error = compile(argv[1], argv[2], argv[3]);

	if (!error)
		return 0;
	fprintf(stderr, "compile-catalog: %s\n", pmukit_error_message(error));
	pmukit_error_free(error);
	return 2;
}
