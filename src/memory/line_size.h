#pragma once

#include "perfdata/recording.h"

#define SMALLEST_LINE_SIZE 16
#define LARGEST_LINE_SIZE 4096

/* The recorded machine's: from the header, else the CPU's family, else the architecture. */
unsigned recorded_line_size(const struct recording_header *header);
