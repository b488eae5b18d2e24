/* All of libpmukit. It never prints or exits, and has no global settings. */
#ifndef PMUKIT_H
#define PMUKIT_H

#include <pmukit/catalog.h>
#include <pmukit/counters.h>
#include <pmukit/data_source.h>
#include <pmukit/error.h>
#include <pmukit/events.h>
#include <pmukit/machine.h>
#include <pmukit/plan.h>
#include <pmukit/regions.h>
#include <pmukit/value.h>
#include <pmukit/version.h>

#endif
