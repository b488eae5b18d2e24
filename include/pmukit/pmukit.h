/* All of libpmukit. It never prints or exits, and has no global settings. */
#ifndef PMUKIT_H
#define PMUKIT_H

#include <pmukit/error.h>
#include <pmukit/events.h>
#include <pmukit/machine.h>

#endif
