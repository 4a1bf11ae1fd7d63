/* From a segment's chunks to its words, postings and sketches, without the GIL. The twin is ranking/index/inversion.py. */
#include "growing.h"

enum { FIELDS = 3, BODY = 1, BINS = 64, MOST_PAGES = 1 << 16, AHEAD = 8 };

typedef struct { const uint32_t *at; size_t count; } Numbers;
typedef struct { uint32_t term; uint16_t page, counts[FIELDS]; } Posting;
typedef struct { uint32_t hash, latest; } Term; /* latest: the place of its last posting, plus one */

typedef struct {
    Numbers chunks, starts, lists, fields, hashes;
    size_t page_count;
    Term *terms;
    uint16_t *sketches;
    Growing words, text_starts, postings;
    uint32_t page, page_start, field; /* page_start: the place of this page's first posting */
    uint32_t last_hashes[2], body_words;
} Inversion;

static inline void count_term(Inversion *it, uint32_t term) {
    uint32_t *latest = &it->terms[term].latest;
    if (*latest <= it->page_start) {
        extend(&it->postings, &(Posting){term, (uint16_t)it->page}, sizeof(Posting));
        if (it->postings.failed) return;
        *latest = it->postings.length / sizeof(Posting);
    }
    uint16_t *count = &((Posting *)it->postings.start)[*latest - 1].counts[it->field];
    *count += *count < UINT16_MAX;
}

static inline void sketch_word(Inversion *it, uint32_t hash) {
    uint32_t run = (it->last_hashes[0] * 0x9E3779B1u + it->last_hashes[1]) * 0x85EBCA6Bu + hash;
    uint16_t *least = &it->sketches[it->page * BINS + (run >> 26)], value = run >> 10;
    if (++it->body_words >= 3) *least = value < *least ? value : *least;
    it->last_hashes[0] = it->last_hashes[1], it->last_hashes[1] = hash;
}

/* Whether every look-up that the arrays lead to is in bounds. */
static int belong_together(const Inversion *it) {
    size_t starts_limit = 0, past_last_end = 0, texts = 0; /* the ends of two lists must lie ahead of any start */
    int is_wrong = it->chunks.count && it->chunks.at[it->chunks.count - 1];
    for (size_t i = 0; i < it->lists.count; i++) {
        is_wrong |= it->lists.at[i] >= it->hashes.count;
        if (!it->lists.at[i]) starts_limit = past_last_end, past_last_end = i + 1;
    }
    for (size_t i = 0; i < it->starts.count; i++) is_wrong |= it->starts.at[i] >= starts_limit;
    for (size_t i = 0; i < it->chunks.count; i++) is_wrong |= it->chunks.at[i] >= it->starts.count, texts += !it->chunks.at[i];
    for (size_t i = 0; i < it->fields.count; i++) is_wrong |= it->fields.at[i] / FIELDS >= it->page_count;
    return !is_wrong && texts == it->fields.count;
}

static void read_texts(Inversion *it) {
    const uint32_t *chunk = it->chunks.at, *end = chunk + it->chunks.count, *starts = it->starts.at, *lists = it->lists.at;
    extend_by_number(&it->text_starts, 0);
    for (size_t text = 0; text < it->fields.count; text++, chunk++) {
        uint32_t page = it->fields.at[text] / FIELDS;
        if (page != it->page) it->page = page, it->page_start = it->postings.length / sizeof(Posting), it->body_words = 0;
        it->field = it->fields.at[text] % FIELDS;
        for (; *chunk; chunk++) {
            if (end - chunk > 3 * AHEAD) {
                FETCH_AHEAD(&starts[chunk[3 * AHEAD]]);
                FETCH_AHEAD(&lists[starts[chunk[2 * AHEAD]]]);
                FETCH_AHEAD(&it->terms[lists[starts[chunk[AHEAD]]]]);
            }
            const uint32_t *term = lists + starts[*chunk];
            for (; *term; term++) {
                extend_by_number(&it->words, *term);
                count_term(it, *term);
                if (it->field == BODY) sketch_word(it, it->terms[*term].hash);
            }
            while (*++term) count_term(it, *term);
        }
        extend_by_number(&it->words, 0);
        extend_by_number(&it->text_starts, it->words.length / 4);
    }
}

/* A counting sort by term, which keeps the pages in order. */
static void sort_postings(const Inversion *it, uint32_t *starts, uint16_t *pages, uint16_t *counts) {
    const Posting *postings = (Posting *)it->postings.start;
    size_t count = it->postings.length / sizeof(Posting);
    memset(starts, 0, 4 * (it->hashes.count + 1));
    for (size_t i = 0; i < count; i++) starts[postings[i].term]++;
    for (size_t term = 1; term <= it->hashes.count; term++) starts[term] += starts[term - 1];
    while (count--) {
        if (count >= 4 * AHEAD) {
            size_t later = starts[postings[count - 2 * AHEAD].term] - 1;
            FETCH_AHEAD(&starts[postings[count - 4 * AHEAD].term]);
            FETCH_AHEAD(&pages[later]), FETCH_AHEAD(&counts[FIELDS * later]);
        }
        size_t place = --starts[postings[count].term];
        pages[place] = postings[count].page;
        memcpy(counts + FIELDS * place, postings[count].counts, sizeof postings->counts);
    }
}

static PyObject *inverted(Inversion *it, PyObject *sketches) {
    int is_sound;
    it->sketches = memset(PyBytes_AS_STRING(sketches), 255, PyBytes_GET_SIZE(sketches));
    Py_BEGIN_ALLOW_THREADS
    for (size_t term = 0; term < it->hashes.count; term++) it->terms[term] = (Term){it->hashes.at[term], 0};
    if ((is_sound = belong_together(it))) read_texts(it);
    Py_END_ALLOW_THREADS
    size_t count = it->postings.length / sizeof(Posting);
    PyObject *words = as_bytes(&it->words), *text_starts = as_bytes(&it->text_starts);
    PyObject *starts = PyBytes_FromStringAndSize(NULL, 4 * (it->hashes.count + 1));
    PyObject *pages = PyBytes_FromStringAndSize(NULL, 2 * count), *counts = PyBytes_FromStringAndSize(NULL, 2 * FIELDS * count);
    PyObject *result = Py_BuildValue("NNNNNO", words, text_starts, starts, pages, counts, sketches);
    if (result && (!is_sound || it->postings.failed)) {
        Py_DECREF(result);
        return is_sound ? PyErr_NoMemory() : PyErr_Format(PyExc_ValueError, "the arrays do not belong together");
    }
    if (result) {
        Py_BEGIN_ALLOW_THREADS
        sort_postings(it, (uint32_t *)PyBytes_AS_STRING(starts), (uint16_t *)PyBytes_AS_STRING(pages),
                      (uint16_t *)PyBytes_AS_STRING(counts));
        Py_END_ALLOW_THREADS
    }
    return result;
}

/* Takes five arrays of 32-bit numbers, and the number of pages. Gives the bytes of the arrays of an `Inverted`. */
METHOD(invert) {
    Py_buffer given[5];
    Py_ssize_t page_count;
    if (!PyArg_ParseTuple(args, "y*y*y*y*y*n", given, given + 1, given + 2, given + 3, given + 4, &page_count)) return NULL;
    Inversion it = {.page_count = page_count};
    Numbers *arrays[] = {&it.chunks, &it.starts, &it.lists, &it.fields, &it.hashes};
    for (int i = 0; i < 5; i++) *arrays[i] = (Numbers){given[i].buf, given[i].len / 4};
    PyObject *result = NULL, *sketches = it.page_count <= MOST_PAGES ? PyBytes_FromStringAndSize(NULL, 2 * BINS * page_count)
                                                                     : PyErr_Format(PyExc_ValueError, "too many pages");
    it.terms = PyMem_RawMalloc(sizeof(Term) * it.hashes.count);
    if (sketches) result = it.terms ? inverted(&it, sketches) : PyErr_NoMemory();
    Py_XDECREF(sketches);
    PyMem_RawFree(it.terms);
    PyMem_RawFree(it.postings.start);
    for (int i = 0; i < 5; i++) PyBuffer_Release(given + i);
    return result;
}
