/* perf's --control protocol: one command on each line, and "ack" in return. */
#pragma once

#include "run/workload.h"

enum control_command {
	CONTROL_NONE,
	CONTROL_ENABLE,
	CONTROL_DISABLE,
	CONTROL_PING,
	CONTROL_STOP,
	CONTROL_SNAPSHOT /* It means something only to a flight recorder. */
};

struct control {
	int fd, ack_fd; /* -1 for none. */
	notifier *notify;
	char line[64];
	size_t length;
};

#define CONTROL_INIT \
	{ \
		.fd = -1, .ack_fd = -1 \
	}

/* `spec` is "fifo:CTL[,ACK]" or "fd:CTL[,ACK]". */
MUST_CHECK struct pmukit_error *control_open(struct control *control, const char *spec,
                                             notifier *notify);
void control_free(struct control *control);
/* Takes one byte, so call it whenever `fd` is readable. At end of file `fd` becomes -1. */
enum control_command control_receive(struct control *control);
void control_acknowledge(const struct control *control);
