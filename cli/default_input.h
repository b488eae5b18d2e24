#pragma once

/* The recording to read if none is named: "perf.data", or "-" for a pipe. */
const char *default_input(void);
