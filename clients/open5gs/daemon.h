/* What the libraries that are preloaded into Open5GS's daemons share. docs/guides/open5gs.md has the steps. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Open5GS's values. */
enum { FAILED = -1, LEVEL_FATAL = 1, LEVEL_ERROR = 2, LEVEL_INFO = 4 };

/* For a function that stands in for Open5GS's own, which FIND_ORIGINAL then gives. */
#define REPLACES __attribute__((visibility("default")))
#define FIND_ORIGINAL(name) \
    __extension__({ \
        static AnyFunction _Atomic found; \
        if (found == NULL) found = original_function(#name); \
        const AnyFunction original = found; \
        (__typeof__(name)*)original; \
    })
typedef void (*AnyFunction)(void);
AnyFunction original_function(const char* name);

/* To Open5GS's log. */
void report(int level, const char* what, const char* detail);

/* Reports a failure to log in at start-up, and ends the process unless trying again may help. Returns FAILED. */
int refuse_to_start(const char* reason, bool may_pass);

/* The variable's value, or else `otherwise`. */
const char* setting(const char* name, const char* otherwise);
