/* The runtime that is linked into each C side. It is one translation unit, so that its parts can
 * be static, and it is compiled without sanitizers.
 *
 * A finding ends the call before the faulty access is made, by a jump back to `twinfuzz_run`. So
 * an undefined input costs about as much as any other. Only the findings that AddressSanitizer's
 * own runtime makes end the process. */
#define _GNU_SOURCE
#include "twinfuzz.h"
#include <ctype.h>
#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>
#include <unwind.h>

#define EXPORTED __attribute__((visibility("default")))
#define CALLER ((uintptr_t)__builtin_return_address(0))
#define LEAST(a, b) ((a) < (b) ? (a) : (b))

/* As in crates/wire/src/codec.rs. */
enum tag { NULL_TAG, FALSE_TAG, TRUE_TAG, INT, BIG_INT, FLOAT, TEXT, BYTES, LIST };
enum ending {
    ERROR = 1,
    PANIC = 5,
    CRASH = 7,
    TIMEOUT = 8,
    TOO_LARGE = 10,
    UNBUILDABLE = 11,
    UNDEFINED = 14
};
enum { MAX_BYTES = 16 << 20 };

/* As in crates/wire/src/call.rs. */
static struct options {
    uint64_t watch, fuel;
    uint32_t mutant;
    bool trace, probe;
} options;

static char message[1024];

/* The interface of AddressSanitizer's runtime. */
void __asan_poison_memory_region(const volatile void *start, size_t size);
void __asan_unpoison_memory_region(const volatile void *start, size_t size);
void *__asan_region_is_poisoned(const volatile void *start, size_t size);
void __asan_get_shadow_mapping(size_t *scale, size_t *offset);
void __asan_set_error_report_callback(void (*callback)(const char *report));
void __asan_handle_no_return(void);
size_t __sanitizer_get_current_allocated_bytes(void);

/* These end the call. */
static _Noreturn void abandon(enum ending ending, const char *name);
static _Noreturn void undefined(const char *format, ...);

/* The loops are written out because the library's functions would check the bytes themselves. */
static void copy(void *to, const void *from, size_t length) {
    for (size_t at = 0; at < length; at++)
        ((char *)to)[at] = ((const char *)from)[at];
}

static void fill(void *start, int byte, size_t length) {
    for (size_t at = 0; at < length; at++)
        ((char *)start)[at] = byte;
}

static size_t length_of(const char *string, size_t most) {
    size_t length = 0;
    while (length < most && string[length])
        length++;
    return length;
}

#include "memory.c"

#include "codec.c"

#include "feedback.c"

#include "call.c"

#include "findings.c"

#include "wrappers.c"
