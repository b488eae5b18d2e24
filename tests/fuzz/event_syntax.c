/* Event lists: parsed, described, parsed again and planned. The first line names the CPU. */
#include "events.h"
#include "round_trip.h"

static struct cpu {
	const char *name;
	struct platform *platform;
	struct planner *planners[2];
} cpus[] = {
	{ .name = "broadwell" },  { .name = "power7" },         { .name = "power8" },
	{ .name = "power10" },    { .name = "zec12" },          { .name = "alderlake" },
	{ .name = "amdzen4" },    { .name = "knightslanding" }, { .name = "sapphirerapids" },
	{ .name = "0x410fd0c0" },
};

static struct cpu *open_cpu(const char *name)
{
	static const struct rule_options rules[] = {
		{ .smt = true },
		{ .set = RULES_VENDOR, .per_cpu = true, .watchdog = true },
	};
	struct cpu *cpu = cpus;

	array_for_each(known, cpus)
		if (!strcmp(known->name, name))
			cpu = known;
	if (cpu->platform)
		return cpu;
	REQUIRE(succeeded(
		platform_open(&(struct platform_options){ .cpu = cpu->name }, &cpu->platform)));
	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		REQUIRE(succeeded(planner_create(cpu->platform, &rules[i], &cpu->planners[i])));
	return cpu;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *input = fuzz_string(data, size);
	AUTO(event_list_free) struct event_list list = { .omits_suggestions = size % 8 };
	char *text = input;
	const struct cpu *cpu = open_cpu(strsep(&text, "\n"));

	if (!succeeded(event_list_parse(&list, cpu->platform, text ?: input))) {
		REQUIRE(list.events.count == 0);
		return 0;
	}
	vector_for_each(event, &list.events) {
		AUTO_TEXT struct text description = { 0 };

		REQUIRE(event->selector < list.selector_count);
		REQUIRE(&list.events.items[event->leader] <= event);
		event_perf_string(event, &description);
		/* perf reads rNNN as 4:NNN, where pmukit looks for the core PMU of any type. */
		if (!event->source && event->attr.type == PERF_TYPE_RAW)
			continue;
		if (!description_gives(cpu->platform, text_string(&description), event))
			fuzz_fail(__FILE__, __LINE__, text_string(&description));
	}
	event_list_free(&list);
	if (succeeded(parse_for_planning(&list, cpu->platform, text ?: input)))
		use_plan(cpu->planners[size % 2], &list);
	return 0;
}
