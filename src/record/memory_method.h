/* Chooses how to sample data addresses on a machine, and completes the settings for it. */
#pragma once

#include "base/notice.h"
#include "record/settings.h"

/* In a virtual machine each interrupt leaves the guest, which can take 20 microseconds. */
#define TIMER_FREQUENCY 999
/* Contention shows only in samples that come close together. */
#define SHARING_TIMER_FREQUENCY 2000
#define DEFAULT_LOAD_LATENCY 30
#define LATENCY_NOT_GIVEN (-1)

enum memory_method {
	METHOD_AUTO,
	METHOD_HARDWARE,
	METHOD_TIMER,
	METHOD_FAULTS,
};

struct memory_request {
	enum memory_method method;
	bool loads, stores;
	int load_latency; /* In cycles, or LATENCY_NOT_GIVEN. */
	bool for_sharing; /* Processes that share a line know it by its physical address. */
};

/* Zero-initialise it. The settings point into it. */
struct memory_choice {
	enum memory_method method; /* Never METHOD_AUTO. */
	struct text events;
	struct notices notices; /* The first names the method. */
};

void memory_choice_free(struct memory_choice *choice);

/* On the live machine it opens the hardware's events once, to see that they work. */
MUST_CHECK struct pmukit_error *memory_method_choose(const struct memory_request *request,
                                                     struct platform *platform,
                                                     struct record_settings *settings,
                                                     struct memory_choice *choice);
