/* A run of bytes that grows without the GIL. Once memory has run out it takes nothing more, and says so at the end. */
#pragma once
#include "native.h"

/* Asks for memory that will soon be needed. Most of the index's time would otherwise go to waiting for it. */
#ifdef __GNUC__
#define FETCH_AHEAD(address) __builtin_prefetch(address)
#else
#define FETCH_AHEAD(address) ((void)0)
#endif

typedef struct { char *start; size_t length, capacity; int failed; } Growing;

/* Where so many more bytes may be written, or NULL. The caller adds to the length. */
static inline void *room_in(Growing *run, size_t more) {
    if (!run->start || run->capacity - run->length < more) {
        size_t capacity = 2 * (run->length + more) + 4096;
        char *start = run->failed ? NULL : PyMem_RawRealloc(run->start, capacity);
        if (!start) return run->failed = 1, NULL;
        run->start = start, run->capacity = capacity;
    }
    return run->start + run->length;
}

static inline void extend(Growing *run, const void *bytes, size_t length) {
    void *end = room_in(run, length);
    if (end) memcpy(end, bytes, length), run->length += length;
}

static inline void extend_by_number(Growing *run, uint32_t number) { extend(run, &number, sizeof number); }

/* Frees the run. */
static inline PyObject *as_bytes(Growing *run) {
    PyObject *bytes = run->failed ? PyErr_NoMemory() : PyBytes_FromStringAndSize(run->start, run->length);
    PyMem_RawFree(run->start);
    return bytes;
}
