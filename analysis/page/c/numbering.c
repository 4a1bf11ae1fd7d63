/* Gives equal strings equal numbers, without the GIL. The twin is in ranking/index/numbering.py. */
#include "growing.h"

enum { BLOCK = 512 }; /* the bytes whose strings are found, and their slots fetched, before any is looked up */

typedef struct { uint64_t head; uint32_t length, number; } Slot; /* most words are whole in their first eight bytes */
typedef struct { const char *start; uint64_t head, hash; uint32_t length; } Sought;

typedef struct {
    Slot *slots; /* 0 is the number of the empty string, and marks a free slot */
    size_t mask;
    uint64_t seed; /* differs between processes, so that no page can be written to fill one slot's run */
    Growing distinct, offsets, numbers; /* offsets: by number, into `distinct` */
} Table;

static inline uint64_t first_eight(const char *at, size_t length, const char *limit) {
    static const unsigned char ones[16] = {255, 255, 255, 255, 255, 255, 255, 255};
    uint64_t bytes = 0, mask;
    length = length < 8 ? length : 8;
    if (limit - at >= 8) memcpy(&bytes, at, 8);
    else memcpy(&bytes, at, length);
    memcpy(&mask, ones + 8 - length, 8);
    return bytes & mask;
}

static inline uint64_t mixed(uint64_t value) {
    value *= 0x9E3779B97F4A7C15u;
    value = (value ^ value >> 32) * 0xD6E8FEB86659FD93u;
    return value ^ value >> 32;
}

static inline Sought sought(const Table *table, const char *at, size_t length, const char *limit) {
    uint64_t head = first_eight(at, length, limit), hash = mixed(table->seed ^ head);
    for (size_t done = 8; done < length; done += 8) hash = mixed(hash ^ first_eight(at + done, length - done, limit));
    return (Sought){at, head, hash, (uint32_t)length};
}

static inline const char *string_of(const Table *table, uint32_t number) {
    return table->distinct.start + ((uint32_t *)table->offsets.start)[number];
}

static int enlarge(Table *table) {
    size_t mask = table->slots ? 4 * table->mask + 3 : 255;
    Slot *slots = PyMem_RawCalloc(mask + 1, sizeof(Slot));
    if (!slots) return 0;
    const char *limit = table->distinct.start + table->distinct.length;
    for (uint32_t number = 1; number < table->offsets.length / 4; number++) {
        const char *string = string_of(table, number);
        Sought known = sought(table, string, strlen(string), limit);
        size_t place = known.hash & mask;
        while (slots[place].number) place = (place + 1) & mask;
        slots[place] = (Slot){known.head, known.length, number};
    }
    PyMem_RawFree(table->slots);
    table->slots = slots, table->mask = mask;
    return 1;
}

static uint32_t add_string(Table *table, Slot *slot, const Sought *string) {
    uint32_t number = table->offsets.length / 4;
    extend_by_number(&table->offsets, table->distinct.length);
    extend(&table->distinct, string->start, string->length);
    extend(&table->distinct, "", 1);
    if (table->offsets.failed || table->distinct.failed || table->distinct.length > UINT32_MAX)
        return table->numbers.failed = 1, 0;
    *slot = (Slot){string->head, string->length, number};
    if (2 * (size_t)number > table->mask && !enlarge(table)) table->numbers.failed = 1;
    return number;
}

static inline uint32_t number_of(Table *table, const Sought *string) {
    if (!string->length || table->numbers.failed) return 0;
    for (size_t place = string->hash & table->mask;; place = (place + 1) & table->mask) {
        Slot *slot = &table->slots[place];
        if (!slot->number) return add_string(table, slot, string);
        if (slot->head == string->head && slot->length == string->length &&
            (string->length <= 8 || !memcmp(string_of(table, slot->number) + 8, string->start + 8, string->length - 8)))
            return slot->number;
    }
}

static void add_numbers(Table *table, const Sought *strings, size_t count) {
    uint32_t *numbers = room_in(&table->numbers, 4 * count);
    if (!numbers) return;
    for (size_t i = 0; i < count; i++) numbers[i] = number_of(table, &strings[i]);
    table->numbers.length += 4 * count;
}

static void number_strings(Table *table, Text text) {
    const char *at = text.start, *limit = at + text.length;
    while (at < limit) {
        Sought strings[32];
        size_t count = 0;
        for (; count < Py_ARRAY_LENGTH(strings) && at < limit; at += strings[count++].length + 1) {
            strings[count] = sought(table, at, strlen(at), limit);
            FETCH_AHEAD(&table->slots[strings[count].hash & table->mask]);
        }
        add_numbers(table, strings, count);
    }
}

/* The parts of one string, which ends with the NUL at `end`; and then a 0. */
static void number_parts(Table *table, const char *at, const char *end, const char *limit, const char *is_kept) {
    const char *edges[BLOCK + 2];
    size_t edge_count = 0;
    for (int inside = 0; at <= end;) {
        const char *stop = end - at < BLOCK ? end + 1 : at + BLOCK;
        for (; at < stop; at++) { /* without a branch, since no one can predict where a word ends */
            int kept = is_kept[(unsigned char)*at];
            edges[edge_count] = at;
            edge_count += kept ^ inside;
            inside = kept;
        }
        Sought parts[BLOCK / 2 + 2];
        size_t count = 0;
        for (; count < edge_count / 2; count++) {
            parts[count] = sought(table, edges[2 * count], edges[2 * count + 1] - edges[2 * count], limit);
            FETCH_AHEAD(&table->slots[parts[count].hash & table->mask]);
        }
        if (at > end) parts[count++] = (Sought){0};
        add_numbers(table, parts, count);
        if (inside) edges[0] = edges[edge_count - 1];
        edge_count = inside;
    }
}

/* Takes a tuple of bytes, a table of 256 bytes or None, and a seed. Gives the numbers and the distinct strings. */
METHOD(number) {
    PyObject *runs;
    const char *spaces;
    Py_ssize_t table_size;
    unsigned long long seed;
    if (!PyArg_ParseTuple(args, "O!z#K", &PyTuple_Type, &runs, &spaces, &table_size, &seed)) return NULL;
    if (spaces && table_size != 256) return PyErr_Format(PyExc_ValueError, "the table must have 256 bytes");
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(runs); i++) {
        PyObject *run = PyTuple_GET_ITEM(runs, i);
        size_t length = PyBytes_Check(run) ? PyBytes_GET_SIZE(run) : SIZE_MAX;
        if (length >= UINT32_MAX || (length && PyBytes_AS_STRING(run)[length - 1]))
            return PyErr_Format(PyExc_ValueError, "each run must be bytes that end with a NUL");
    }
    char is_kept[256] = {0};
    for (int byte = 1; spaces && byte < 256; byte++) is_kept[byte] = spaces[byte] != ' ';

    Table table = {.seed = seed};
    Py_BEGIN_ALLOW_THREADS
    extend(&table.distinct, "", 1);
    extend_by_number(&table.offsets, 0);
    table.numbers.failed = table.distinct.failed || table.offsets.failed || !enlarge(&table);
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(runs) && !table.numbers.failed; i++) {
        PyObject *run = PyTuple_GET_ITEM(runs, i);
        const char *at = PyBytes_AS_STRING(run), *limit = at + PyBytes_GET_SIZE(run);
        if (!spaces) number_strings(&table, (Text){at, limit - at});
        else for (const char *end; at < limit; at = end + 1) number_parts(&table, at, end = at + strlen(at), limit, is_kept);
    }
    PyMem_RawFree(table.slots);
    PyMem_RawFree(table.offsets.start);
    Py_END_ALLOW_THREADS
    return Py_BuildValue("NN", as_bytes(&table.numbers), as_bytes(&table.distinct));
}
