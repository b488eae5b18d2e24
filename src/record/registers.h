/* The registers that a sample can hold, as bits of attr.sample_regs_user. */
#pragma once

#include "base/error.h"
#include "machine/arch.h"

#define ALL_REGISTERS "all"

/* Adds the registers of a list such as "ip,sp", or ALL_REGISTERS, to the mask. */
MUST_CHECK struct pmukit_error *registers_parse(enum arch arch, const char *names, uint64_t *mask);
