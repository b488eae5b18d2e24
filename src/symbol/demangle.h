#pragma once

/*
 * A C++ name without its parameters, or a Rust name of either scheme without its hash: as perf
 * shows them. NULL if the name is not mangled, or is past the limits. The caller frees it.
 */
char *demangle(const char *raw);
