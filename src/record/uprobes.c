#include "record/uprobes.h"

#include "base/file.h"
#include "base/installed.h"
#include "base/scan.h"
#include "count/syscall.h"
#include "event/uprobe_syntax.h"
#include "machine/tracefs.h"
#include "symbol/entry_points.h"
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/random.h>
#include <sys/wait.h>
#include <time.h>

/* A killed process closes its events after its pipes, and each probe takes the kernel a while. */
#define REMOVAL_TRIES 600
#define REMOVAL_PAUSE_MICROSECONDS 50000

struct uprobe {
	const char *typed, *path;
	struct file_offsets offsets;
};

/* Ends at a colon that is not C++'s, or at what ends any event outside a template's arguments. */
static size_t function_length(const char *name)
{
	size_t length = 0;

	for (int depth = 0; name[length] && name[length] != '\''; length++) {
		depth += (name[length] == '<') - (name[length] == '>');
		if (skip_prefix(name + length, "::"))
			length++;
		else if (depth <= 0 && strchr(":,}/ \t\n", name[length]))
			break;
	}
	return length;
}

static struct pmukit_error *locate(struct uprobes *probes, struct uprobe *probe, const char *binary,
                                   const char *function)
{
	AUTO_FREE char *program = strchr(binary, '/') ? NULL : find_program(binary);

	TRY_ALLOC(probe->path = arena_string(&probes->arena, program ?: binary));
	return find_entry_points(probe->path, function, &probe->offsets);
}

/* Takes the probe at `*at`, and adds the tracepoint that stands for it. */
static struct pmukit_error *take_probe(struct uprobes *probes, const char **at, struct text *list)
{
	const char *start = *at, *binary = start + strlen(UPROBE_PREFIX);
	const char *colon = binary + strcspn(binary, ":'");
	size_t length = *colon == ':' ? function_length(colon + 1) : 0;

	if (!length || colon == binary)
		return error_new(PMUKIT_INVALID,
		                 "a probe is " UPROBE_PREFIX "BINARY:FUNCTION, not '%s'", start);
	*at = colon + 1 + length;
	TRY(vector_push(&probes->all, (struct uprobe){ 0 }));

	struct uprobe *probe = vector_last(&probes->all);
	char *words = arena_substring(&probes->arena, binary, *at - binary);

	TRY_ALLOC(words);
	TRY_ALLOC(probe->typed = arena_substring(&probes->arena, start, *at - start));
	words[colon - binary] = '\0';
	text_printf(list, "%s:probe%zu/name='%s'%c", probes->group, probes->all.count, probe->typed,
	            **at == '/' ? ',' : '/');
	*at += **at == '/';

	struct pmukit_error *error = locate(probes, probe, words, words + (colon + 1 - binary));

	return error ? error_wrap(error, "%s", probe->typed) : NULL;
}

static struct pmukit_error *rewrite_list(struct uprobes *probes, const char **typed)
{
	AUTO_TEXT struct text list = { 0 };

	for (const char *at = *typed; *at;) {
		if (starts_uprobe(at) && (at == *typed || strchr(",{ \t\n", at[-1])))
			TRY(take_probe(probes, &at, &list));
		else
			text_add_char(&list, *at++);
	}
	TRY(text_check(&list));
	TRY_ALLOC(*typed = arena_string(&probes->arena, text_string(&list)));
	return NULL;
}

static _Noreturn void remove_when_told(const struct uprobes *probes, int control, int lifeline)
{
	char line[sizeof(probes->group) + 32];
	sigset_t signals;
	int tries = 0;

	sigfillset(&signals);
	sigprocmask(SIG_SETMASK, &signals, NULL);
	setsid();
	/* A reader of the output must not wait for this process. */
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		close(fd);
	while (read(lifeline, line, 1) > 0)
		;
	for (size_t i = 1; i <= probes->all.count; i++) {
		int length = snprintf(line, sizeof(line), "-:%s/probe%zu\n", probes->group, i);

		while (write(control, line, length) < 0 && errno == EBUSY &&
		       tries++ < REMOVAL_TRIES)
			usleep(REMOVAL_PAUSE_MICROSECONDS);
	}
	_exit(0);
}

static struct pmukit_error *start_remover(struct uprobes *probes, int control)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_system(errno, "cannot create a pipe");

	AUTO_CLOSE int reading = ends[0];
	int pid = fork(), number = errno;

	if (pid <= 0)
		close(ends[1]);
	if (!pid)
		remove_when_told(probes, control, reading);
	if (pid < 0)
		return error_system(number, "cannot start a process");
	probes->remover = pid;
	probes->lifeline = ends[1];
	return NULL;
}

/* By descriptor, since the kernel ends a path at a space. */
static struct pmukit_error *define(const struct uprobes *probes, const struct uprobe *probe,
                                   int control)
{
	AUTO_CLOSE int binary = -1;

	TRY(file_open_regular(probe->path, &binary));
	vector_for_each(offset, &probe->offsets)
		if (dprintf(control, "p:%s/probe%td /proc/self/fd/%d:%#" PRIx64 "\n", probes->group,
		            probe - probes->all.items + 1, binary, *offset) < 0)
			return error_system(errno, "the kernel refuses %s", probe->typed);
	return NULL;
}

static struct pmukit_error *open_control(struct machine *machine, int *control)
{
	AUTO_TEXT struct text path = { 0 };

	struct pmukit_error *error = tracefs_path(machine, "uprobe_events", &path);

	if (error)
		return geteuid() ? error_wrap(error, "defining it takes root") : error;
	/* Truncating it would remove everyone's probes. */
	*control = open(text_string(&path), O_WRONLY | O_APPEND | O_CLOEXEC);
	if (*control >= 0)
		return NULL;
	if (errno == ENOENT)
		return error_new(PMUKIT_UNSUPPORTED, "this kernel lacks CONFIG_UPROBE_EVENTS");
	return error_system(errno, "it takes root to write %s", text_string(&path));
}

/* An event on a CPU, even one that is off, keeps a probe in every process that maps the file. */
static struct pmukit_error *guard_everywhere(struct uprobes *probes, struct machine *machine)
{
	AUTO_VECTOR struct tracepoint_vector found = { 0 };
	struct cpu_list online;

	TRY(machine_online_cpus(machine, &online));
	TRY(tracefs_find(machine, probes->group, "*", &found));
	vector_for_each(tracepoint, &found) {
		struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT,
			                        .config = tracepoint->id,
			                        .disabled = 1 };
		int fd = perf_open(&attr, 0, -1, online.items[0], -1, 0);

		if (fd < 0)
			return error_system(-fd, "cannot open a uprobe on CPU %d", online.items[0]);
		TRY(vector_push(&probes->guards, fd));
	}
	return NULL;
}

/*
 * The kernel swaps the events of a parent and its child as it switches between them. If the child
 * then exits, the probe is taken out of the parent, whose calls go uncounted. Since Linux 6.12,
 * tasks that inherit an event which reads counts are never swapped.
 */
static struct pmukit_error *guard_tasks(struct uprobes *probes, struct machine *machine,
                                        const struct target_options *options)
{
	const struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
		                              .config = PERF_COUNT_SW_DUMMY,
		                              .sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_TID,
		                              .disabled = 1,
		                              .inherit = 1 };
	AUTO(target_free) struct target target = { 0 };

	TRY(target_resolve(&target, options, machine));
	/* A workload inherits it from this process. */
	if (target.kind == TARGET_WORKLOAD)
		TRY(vector_push(&target.threads, (struct target_thread){ 0 }));
	vector_for_each(thread, &target.threads) {
		int fd = perf_open(&attr, 0, thread->tid, -1, -1, 0);

		if (fd >= 0)
			TRY(vector_push(&probes->guards, fd));
		else if (fd != -ESRCH)
			return guard_everywhere(probes, machine);
	}
	return NULL;
}

struct pmukit_error *uprobes_define(struct uprobes *probes, struct string_vector *event_lists,
                                    const struct target_options *target)
{
	AUTO_POINTER(machine_free) struct machine *machine = NULL;
	AUTO_CLOSE int control = -1;
	uint32_t salt = 0;

	if (!lists_mention_uprobes(event_lists))
		return NULL;
	/* Containers share the names, and may share a pid. */
	if (getrandom(&salt, sizeof(salt), GRND_NONBLOCK) < 0)
		salt = (uint32_t)time(NULL);
	snprintf(probes->group, sizeof(probes->group), "pmukit_%d_%" PRIx32, getpid(), salt);
	vector_for_each(list, event_lists)
		TRY(rewrite_list(probes, list));
	if (!probes->all.count)
		return NULL;
	TRY(machine_open(NULL, &machine));

	struct pmukit_error *error = open_control(machine, &control);

	if (error)
		return error_wrap(error, "%s", probes->all.items->typed);
	TRY(start_remover(probes, control));
	vector_for_each(probe, &probes->all)
		TRY(define(probes, probe, control));
	return guard_tasks(probes, machine, target);
}

void uprobes_free(struct uprobes *probes)
{
	vector_for_each(guard, &probes->guards)
		close(*guard);
	vector_free(&probes->guards);
	if (probes->remover) {
		close(probes->lifeline);
		TEMP_FAILURE_RETRY(waitpid(probes->remover, NULL, 0));
	}
	vector_for_each(probe, &probes->all)
		vector_free(&probe->offsets);
	vector_free(&probes->all);
	arena_free(&probes->arena);
}
