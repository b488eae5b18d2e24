/* Event lists, on modelled CPUs. */
#include "event/event.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct platform *platform;
	AUTO_FREE char *text = fuzz_string(data, size);
	AUTO(event_list_free) struct event_list list = { 0 };

	if (!platform)
		REQUIRE(succeeded(platform_open(&(struct platform_options){ .cpu = "broadwell" },
		                                &platform)));
	if (!succeeded(event_list_parse(&list, platform, text)))
		REQUIRE(list.events.count == 0);
	return 0;
}
