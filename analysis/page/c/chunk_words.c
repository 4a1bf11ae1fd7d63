/* The words, compounds and names of ASCII chunks. Its twin is `_lists_of` in ranking/index/vocabulary.py, and the
 * patterns named here are in ranking/words.py. A chunk ends with a NUL, so looking ahead needs no bound.
 */
#include "growing.h"

enum { LONGEST_WORD = 64, PART = '~' };

static int is_name(char c) { return Py_ISALNUM(c) || c == '_'; }

static const char *past_letters(const char *at) {
    while (Py_ISALNUM(*at)) at++;
    return at;
}

static const char *past_name(const char *at) {
    while (is_name(*at)) at++;
    return at;
}

/* Lowered, with a space after it. */
static void put(Growing *out, const char *at, const char *end) {
    char *to = room_in(out, end - at + 1);
    if (!to) return;
    out->length += end - at + 1;
    while (at < end) *to++ = Py_TOLOWER(*at++);
    *to = ' ';
}

static const char *clipped(const char *at, const char *end) { return end - at > LONGEST_WORD ? at + LONGEST_WORD : end; }

static int is_contraction(const char *at, const char *end) {
    if (end - at == 1) return strchr("stmd", Py_TOLOWER(*at)) != NULL;
    return end - at == 2 && (!PyOS_strnicmp(at, "re", 2) || !PyOS_strnicmp(at, "ve", 2) || !PyOS_strnicmp(at, "ll", 2));
}

/* _WORD */
static void put_words(Growing *out, const char *at) {
    while (*at) {
        if (!Py_ISALNUM(*at)) { at++; continue; }
        const char *end = at + (at[1] == '#' ? 2 : at[1] == '+' && at[2] == '+' ? 3 : 0), *next = end;
        if (end == at || !Py_ISALPHA(*at) || Py_ISALPHA(*end) || *end == '+' || *end == '#') {
            next = end = past_letters(at);
            if (*end == '\'' && is_contraction(end + 1, past_letters(end + 1))) {
                next = past_letters(end + 1);
                if (Py_TOLOWER(end[1]) != 's') end = next;
            }
        }
        put(out, at, clipped(at, end));
        at = next;
    }
}

/* _code_in */
static void put_code(Growing *out, const char *chunk) {
    for (const char *at = chunk, *end; *at; at = *end ? end + 1 : end) {
        end = past_name(at);
        if (memchr(at, '_', end - at) && at + strspn(at, "_") < end) put(out, at, end);
    }
    for (const char *at = chunk, *end; *at; at = *end ? end + 1 : end) {
        end = past_name(at);
        if (end == at || *end != '.' || !is_name(end[1])) continue;
        const char *last = past_name(end + 1);
        if (last - at > 3 || Py_ISDIGIT(*at)) put(out, at, last);
    }
    const char *at = chunk + (*chunk == '\'');
    if (*at != '-') return;
    const char *end = at + 1 + (at[1] == '-');
    if (!Py_ISALPHA(*end)) return;
    for (end = past_name(end); *end == '-' && is_name(end[1]);) end = past_name(end + 1);
    put(out, at, end);
}

/* _HUMP */
static int has_hump(const char *at, const char *end) {
    for (; at + 1 < end; at++)
        if (Py_ISUPPER(at[1]) && (!Py_ISUPPER(*at) || (Py_ISLOWER(at[2]) && Py_ISLOWER(at[3])))) return 1;
    return 0;
}

/* NAME_PART: where a part that begins here ends, or else `at`. */
static const char *past_part(const char *at, const char *limit) {
    const char *end = at;
    while (end < limit && Py_ISUPPER(*end)) end++;
    if (limit - end >= 2 && Py_ISLOWER(end[0]) && Py_ISLOWER(end[1])) end--;
    if (end > at + 1) return end;
    for (end = at + 1; end < limit && Py_ISLOWER(*end);) end++;
    return Py_ISALPHA(*at) && end > at + 1 ? end : at;
}

/* camel_names: each part, and with `names` the name after it. */
static void put_parts(Growing *out, const char *chunk, int names) {
    for (const char *name = chunk, *end; *name; name = *end ? end + 1 : end) {
        if (!has_hump(name, end = past_letters(name))) continue;
        const char *limit = clipped(name, end);
        for (const char *at = name; at < limit;) {
            const char *part_end = past_part(at, limit);
            if (part_end == at) { at++; continue; }
            extend(out, &(char){PART}, 1);
            put(out, at, part_end);
            if (names) put(out, name, limit);
            at = part_end;
        }
    }
}

static int is_ascii(const char *at) {
    while (*at && !(*at & 128)) at++;
    return !*at;
}

/* Takes packed chunks, and a tuple with the lists of those that are not ASCII. Gives the lists of all. */
METHOD(chunk_lists) {
    PyObject *chunks, *others;
    if (!PyArg_ParseTuple(args, "SO!", &chunks, &PyTuple_Type, &others)) return NULL;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(others); i++)
        if (!PyBytes_Check(PyTuple_GET_ITEM(others, i))) return PyErr_Format(PyExc_TypeError, "the lists must be bytes");
    Growing out = {0};
    Py_ssize_t taken = 0;
    Py_BEGIN_ALLOW_THREADS
    for (const char *at = PyBytes_AS_STRING(chunks), *end = at + PyBytes_GET_SIZE(chunks); at < end; at += strlen(at) + 1) {
        if (is_ascii(at)) {
            put_words(&out, at), extend(&out, "", 1);
            put_code(&out, at), put_parts(&out, at, 0), extend(&out, "", 1);
            put_parts(&out, at, 1), extend(&out, "", 1);
        } else if (taken++ < PyTuple_GET_SIZE(others)) {
            PyObject *lists = PyTuple_GET_ITEM(others, taken - 1);
            extend(&out, PyBytes_AS_STRING(lists), PyBytes_GET_SIZE(lists));
        }
    }
    Py_END_ALLOW_THREADS
    if (taken == PyTuple_GET_SIZE(others)) return as_bytes(&out);
    PyMem_RawFree(out.start);
    return PyErr_Format(PyExc_ValueError, "give lists for each chunk that is not ASCII");
}
