/* A text's MinHash. Its twin is analysis/audit/near_duplicates.py, which explains it. */
#include "native.h"

enum { BINS = 128, SHINGLE = 24, PIECE = 4096 };

static void add_shingle(const unsigned char *at, const uint64_t *mixers, uint32_t *least) {
    uint64_t words[3], hash = 0;
    memcpy(words, at, SHINGLE);
    for (int word = 0; word < 3; word++) {
        hash = (hash ^ words[word]) * mixers[word];
        hash ^= hash >> 32;
    }
    hash *= mixers[3];
    uint32_t *bin = least + (hash >> 57), value = (uint32_t)(hash >> 24);
    *bin = value < *bin ? value : *bin;
}

/* Takes UTF-8 that starts with a space and ends in a shingle of padding, and four mixers. Gives each bin's least. */
METHOD(least_shingles) {
    const unsigned char *text, *given;
    Py_ssize_t size, given_size;
    uint64_t mixers[4];
    uint32_t least[BINS];
    if (!PyArg_ParseTuple(args, "y#y#", &text, &size, &given, &given_size)) return NULL;
    if (given_size != sizeof mixers) return PyErr_Format(PyExc_ValueError, "four mixers are needed");
    memcpy(mixers, given, sizeof mixers);
    memset(least, 0xFF, sizeof least);
    for (Py_ssize_t done = 0; done < size - SHINGLE; done += PIECE) {
        unsigned char folded[PIECE + SHINGLE];
        uint16_t starts[PIECE];
        int length = size - SHINGLE - done < PIECE ? (int)(size - SHINGLE - done) : PIECE, count = 0;
        for (int at = 0; at < length + SHINGLE; at++) {
            unsigned char octet = text[done + at];
            folded[at] = octet < ' ' ? ' ' : octet + ((unsigned char)(octet - 'A') < 26) * 32;
        }
        for (int at = 0; at < length; at++) { /* without a branch, since word ends cannot be foreseen */
            starts[count] = (uint16_t)at;
            count += (folded[at] == ' ') | (folded[at] >= 0xE0);
        }
        for (int at = 0; at < count; at++) add_shingle(folded + starts[at], mixers, least);
    }
    return PyBytes_FromStringAndSize((const char *)least, sizeof least);
}
