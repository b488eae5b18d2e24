/*
 * Asks the driver about each line of stdin, a group such as "r1e:De,r2:u", and prints "opens" or
 * "refused INDEX ERRNO". It shares no code with pmukit, whose answers it is there to check.
 */
#include <err.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_EVENTS 32
#define POWER_EBB (1ULL << 63)

static struct perf_event_attr parse_event(const char *word, bool is_leader)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .type = PERF_TYPE_RAW };
	char *modifiers;

	attr.config = strtoull(word + 1, &modifiers, 16);
	if (word[0] != 'r' || modifiers[strspn(modifiers, ":ukhDe")])
		errx(2, "cannot read the event %s", word);
	if (strpbrk(modifiers, "ukh")) {
		attr.exclude_user = !strchr(modifiers, 'u');
		attr.exclude_kernel = !strchr(modifiers, 'k');
		attr.exclude_hv = !strchr(modifiers, 'h');
	}
	attr.pinned = !!strchr(modifiers, 'D');
	attr.exclusive = !!strchr(modifiers, 'e');
	/* Drivers overlook disabled events: POWER's if they are siblings, Arm's unless exec will
	 * enable them. An EBB event may not ask for that. */
	attr.disabled = is_leader;
	attr.enable_on_exec = is_leader && !(attr.config & POWER_EBB);
	return attr;
}

static void try_group(char *line, bool per_cpu)
{
	int files[MAX_EVENTS], count = 0;
	char *word;

	for (word = strtok(line, ",\n"); word; word = strtok(NULL, ",\n")) {
		struct perf_event_attr attr = parse_event(word, count == 0);

		if (count == MAX_EVENTS)
			errx(2, "a group may have at most %d events", MAX_EVENTS);
		files[count] = (int)syscall(SYS_perf_event_open, &attr, per_cpu ? -1 : 0,
		                            per_cpu ? 0 : -1, count ? files[0] : -1, 0UL);
		if (files[count] < 0)
			break;
		count++;
	}
	if (word)
		printf("refused %d %s\n", count, strerrorname_np(errno));
	else
		puts("opens");
	while (count)
		close(files[--count]);
}

int main(int argc, char **argv)
{
	bool per_cpu = argc == 2 && strcmp(argv[1], "--per-cpu") == 0;
	char line[1024];

	if (argc > 1 && !per_cpu)
		errx(2, "usage: open_groups [--per-cpu] <GROUPS");
	/* Holding an event keeps the kernel from patching its code each time a group closes. */
	struct perf_event_attr held = { .size = sizeof(held),
		                        .type = PERF_TYPE_SOFTWARE,
		                        .config = PERF_COUNT_SW_DUMMY };

	if (syscall(SYS_perf_event_open, &held, 0, -1, -1, 0UL) < 0)
		err(2, "perf_event_open");
	while (fgets(line, sizeof(line), stdin))
		try_group(line, per_cpu);
	return 0;
}
