/* A recording, through the commands that read one. */
#include "command.h"
#include "fuzz.h"
#include <stdio.h>
#include <string.h>

#define MOST_WORDS 24
#define KALLSYMS \
	"ffffffff81000000 T _text\nffffffff81000100 T first\nffffffff81000200 t second\n" \
	"ffffffff81000300 T _ZN4door5knockEv\nffffffff81001000 T _etext\n"

static const struct view {
	const struct command *command;
	const char *words; /* Each @ stands for the recording. */
} usual[] = {
	{ &report_command, "@ --threads 1 --header" },
	{ &script_command, "@ --header" },
}, others[] = {
	{ &report_command, "@ --threads 2 --no-children -g fractal,0,callee --sort symbol,cpu,tid" },
	{ &report_command, "@ --threads 1 -g flat --max-stack 3 --sort time,srcline" },
	{ &report_command, "@ --threads 1 --json --children --header" },
	{ &report_command, "@ --threads 1 --no-children -g none" },
	{ &report_command, "@ --threads 1 --stats" },
	{ &report_command, "@ --threads 1 --format folded" },
	{ &report_command, "@ --threads 1 --format pprof" },
	{ &report_command, "@ --threads 1 --format html" },
	{ &report_command, "@ @ --threads 1 --format csv" },
	{ &script_command, "@ -F +uregs,+brstack,+addr,+data_src,+srcline" },
	{ &script_command, "@ -F +brstacksym --symbols first" },
	{ &diff_command, "@ @" },
	{ &mem_command, "report @" },
	{ &c2c_command, "report @" },
}, perfs[] = {
	{ &report_command, "@ -D" },
	{ &report_command, "@ --tasks" },
	{ &report_command, "@ --threads 1 -T --hierarchy" },
	{ &report_command, "@ --threads 1 --group -F sample,symbol,overhead_children" },
	{ &report_command, "@ --threads 1 --sort trace,trace_fields" },
	{ &c2c_command, "report @ --stats" },
	{ &inject_command, "-i @ -B" },
};

static char *kallsyms;

/* With an empty --symfs, none of this machine's binaries is read. */
static void show(const struct view *view, char *path)
{
	AUTO_FREE char *words = strdup(view->words);
	char *argv[MOST_WORDS + 1] = { "pmukit" }, *rest = words;
	int argc = 1, status = EXIT_DONE;

	REQUIRE(words);
	for (char *word; (word = strsep(&rest, " "));)
		argv[argc++] = *word == '@' ? path : word;
	argv[argc++] = "--symfs";
	argv[argc++] = (char *)fuzz_folder();
	argv[argc++] = "--kallsyms";
	argv[argc++] = kallsyms;

	/* Warnings would bury the fuzzer's log. */
	FILE *log = stderr;

	stderr = stdout;

	struct pmukit_error *error = view->command->run(argc, argv, &status);

	stderr = log;
	REQUIRE(!error || pmukit_error_cause(error) != PMUKIT_NO_MEMORY);
	REQUIRE(!error || !strstr(pmukit_error_message(error), "unknown option"));
	succeeded(error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!kallsyms) {
		REQUIRE((kallsyms = strdup(fuzz_file("kallsyms", KALLSYMS, strlen(KALLSYMS)))));
		REQUIRE(freopen("/dev/null", "w", stdout) && !unsetenv("HOME"));
	}

	char *path = (char *)fuzz_file("perf.data", data, size);

	array_for_each(view, usual)
		show(view, path);
	show(&others[size % ARRAY_SIZE(others)], path);
	show(&perfs[size % ARRAY_SIZE(perfs)], path);
	return 0;
}
