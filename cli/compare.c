#include "base/scan.h"
#include "compare/print.h"
#include "compare/store.h"
#include "output/flush.h"
#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>

/* Some file systems mark every file as executable, so the name counts too. */
static bool is_saved_result(const char *word)
{
	struct stat file;

	if (stat(word, &file) != 0)
		return false;
	if (S_ISFIFO(file.st_mode))
		return true;
	return S_ISREG(file.st_mode) &&
	       (!(file.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)) || has_suffix(word, ".json") ||
	        has_suffix(word, ".csv") || has_suffix(word, ".txt"));
}

static struct pmukit_error *gather_sides(struct sides *sides,
                                         const struct compare_settings *settings)
{
	bool has_command = false;

	for (char **word = settings->operands.words; *word; word++) {
		if (!(*word)[strspn(*word, " \t\n")])
			return error_new(PMUKIT_INVALID, "a command is empty");

		bool is_saved = is_saved_result(*word);

		has_command |= !is_saved;
		TRY(is_saved ? store_load(sides, *word, settings)
		             : sides_add(sides, (struct compare_side){ .label = *word }));
	}
	if (settings->save_path && !has_command)
		return error_new(PMUKIT_INVALID, "--save needs a command to run");
	if (sides->list.count < 2 && (!settings->save_path || settings->is_gate))
		return error_new(PMUKIT_INVALID,
		                 "give two commands or saved results, each as one word: pmukit "
		                 "compare './old input' './new input'");
	return NULL;
}

/* Before the runs, which may take long, and without touching what the file holds. */
static struct pmukit_error *check_writable(const char *path, bool is_replaced)
{
	struct stat file;

	if (!path)
		return NULL;

	bool exists = stat(path, &file) == 0;

	if (exists && S_ISDIR(file.st_mode))
		return error_system(EISDIR, "cannot write %s", path);
	if (exists ? access(path, W_OK) != 0 : errno != ENOENT)
		return error_system(errno, "cannot write %s", path);
	if (exists && !(is_replaced && S_ISREG(file.st_mode)))
		return NULL;

	AUTO_FREE char *copy = realpath(path, NULL) ?: strdup(path);

	TRY_ALLOC(copy);
	return access(dirname(copy), W_OK) ? error_system(errno, "cannot write %s", path) : NULL;
}

static bool is_same_file(const char *first, const char *second)
{
	struct stat a, b;

	if (!first || !second)
		return false;
	if (stat(first, &a) != 0 || stat(second, &b) != 0)
		return !strcmp(first, second);
	return S_ISREG(a.st_mode) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static struct pmukit_error *check_no_runs_lost(const struct sides *sides,
                                               const struct compare_settings *settings)
{
	bool is_lost = is_same_file(settings->output_path, settings->save_path);

	vector_for_each(side, &sides->list)
		is_lost |= is_same_file(settings->output_path, side->path);
	return is_lost ? error_new(PMUKIT_INVALID, "-o would overwrite the saved runs in %s",
	                           settings->output_path)
	               : NULL;
}

static struct pmukit_error *print_comparison(const struct comparison *comparison)
{
	const struct compare_settings *settings = comparison->settings;
	FILE *out = settings->output_path ? fopen(settings->output_path, "we") : stdout;
	const char *name = settings->output_path ?: "the comparison";
	struct pmukit_error *error = NULL;

	if (!out)
		return error_system(errno, "cannot write %s", name);
	if (settings->format == COMPARE_JSON)
		comparison_print_json(comparison, out);
	else if (settings->format == COMPARE_CSV)
		comparison_print_csv(comparison, out);
	else
		error = comparison_print_text(comparison, out);
	error = error ?: output_flush(out, name);
	if (out != stdout)
		fclose(out);
	return error;
}

static struct pmukit_error *run_compare(int argc, char **argv, int *status)
{
	static const int statuses[] = { [CHANGE_RULED_OUT] = EXIT_DONE,
		                        [CHANGE_UNDECIDED] = EXIT_INCONCLUSIVE,
		                        [CHANGE_SHOWN] = EXIT_NEGATIVE };
	AUTO(compare_settings_free) struct compare_settings settings = { 0 };
	AUTO(comparison_free) struct comparison comparison = { .settings = &settings };

	TRY(compare_settings_parse(&settings, argc, argv));
	TRY(gather_sides(&comparison.sides, &settings));
	TRY(check_no_runs_lost(&comparison.sides, &settings));
	TRY(check_writable(settings.output_path, false));
	TRY(check_writable(settings.save_path, true));
	TRY(rounds_run(&comparison.sides, &settings, &comparison.stop));

	/* The runs are shown even if they cannot be saved, and saved even if they cannot be shown.
	 */
	AUTO_POINTER(pmukit_error_free)
	struct pmukit_error *unsaved =
		settings.save_path ? store_save(&comparison.sides, settings.save_path) : NULL;

	if (comparison.sides.list.count > 1) {
		AUTO_POINTER(pmukit_error_free)
		struct pmukit_error *unshown =
			comparison_conclude(&comparison) ?: print_comparison(&comparison);

		if (unshown && !unsaved)
			return TAKE(unshown);
	} else if (!unsaved) {
		size_t runs = comparison.sides.list.items->runs;

		print_notice("saved %zu run%s in %s", runs, runs == 1 ? "" : "s",
		             settings.save_path);
	}
	if (settings.is_gate)
		*status = statuses[comparison.judgement.verdict];
	else if (comparison.stop == STOP_INTERRUPTED)
		*status = EXIT_INCONCLUSIVE;
	return TAKE(unsaved);
}

const struct command compare_command = {
	.name = "compare",
	.summary = "Compare commands or saved results, and gate on regressions",
	.usage = "compare [OPTIONS] ('COMMAND' | FILE) ('COMMAND' | FILE)...\n"
		 "compare [OPTIONS] --save FILE 'COMMAND'",
	.examples = "  pmukit compare './old input' './new input'\n"
		    "  pmukit compare -e instructions,page-faults --fail-above 2 ./old ./new\n"
		    "  pmukit compare --save baseline.json ./benchmark\n"
		    "  pmukit compare --format markdown baseline.json ./benchmark\n",
	.run = run_compare,
};
