/* Resolves the commonest kind of link, a plain path on a plainly named host, ten times as fast as a call of the
 * URL parser. It answers None for all others. A property test holds its answers to the parser's.
 */
#include "growing.h"

typedef struct { const char *start; Py_ssize_t origin, folder; } Base; /* the lengths of "http://host" and "http://host/a/" */

static int starts_with(const char *at, const char *end, const char *prefix, Py_ssize_t length) {
    return end - at >= length && !memcmp(at, prefix, length);
}

/* No character that a browser would escape or drop or that may mark a session, no scheme, no query, and no segment
 * that begins with a dot, even an escaped one. */
static int is_plain(const char *at, const char *end) {
    for (char before = '/'; at < end; before = *at++)
        if (!(Py_ISALNUM(*at) || memchr("/-_~+,=@!$&*", *at, 12) || ((*at == '.' || *at == '%') && before != '/'))) return 0;
    return 1;
}

/* The end of a host's name that the parser would leave as it is, or NULL. One that ends in a number is an address. */
static const char *plain_host_end(const char *at, const char *end) {
    const char *label = at;
    for (; at < end && *at != '/'; at++) {
        if (starts_with(at, end, "xn--", 4) || !(Py_ISLOWER(*at) || Py_ISDIGIT(*at) || *at == '-' || (*at == '.' && at > label))) return NULL;
        if (*at == '.') label = at + 1;
    }
    return at > label && Py_ISLOWER(*label) ? at : NULL;
}

/* Adds the href's target to `url`, if it is plain. */
static int add_target(Growing *url, const Base *base, const char *at, const char *end) {
    Py_ssize_t root = base->origin + 1, kept = base->folder;
    if (!kept || at == end || starts_with(at, end, "//", 2)) return 0;
    if (starts_with(at, end, base->start, root)) at += root, kept = root;
    else if (starts_with(at, end, "https://", 8) || starts_with(at, end, "http://", 7)) {
        const char *path = plain_host_end(at + 7 + (at[4] == 's'), end);
        if (!path || !is_plain(path, end)) return 0;
        return extend(url, at, end - at), extend(url, "/", path == end), 1;
    } else if (*at == '/') at++, kept = root;
    else if (starts_with(at, end, "./", 2)) at += 2;
    for (; starts_with(at, end, "../", 3); at += 3)
        if (kept > root) do kept--; while (base->start[kept - 1] != '/');
    if (!is_plain(at, end)) return 0;
    return extend(url, base->start, kept), extend(url, at, end - at), 1;
}

/* An "O&" converter of a folder's URL as the parser spells it, with its last slash; or of "", where no link is plain. */
static int read_base(PyObject *folder, Base *base) {
    if (!(base->start = PyUnicode_AsUTF8AndSize(folder, &base->folder))) return 0;
    if (!base->folder) return base->origin = 0, 1;
    if (!PyUnicode_IS_ASCII(folder) || base->folder <= 8 || base->start[base->folder - 1] != '/')
        return PyErr_Format(PyExc_ValueError, "not the URL of a folder"), 0;
    return base->origin = (const char *)memchr(base->start + 8, '/', base->folder - 8) - base->start, 1;
}

METHOD(resolve_plain) {
    Base base;
    Growing url = {0};
    PyObject *hrefs;
    if (!PyArg_ParseTuple(args, "O&O!", read_base, &base, &PyList_Type, &hrefs)) return NULL;
    PyObject *targets = PyList_New(PyList_GET_SIZE(hrefs));
    for (Py_ssize_t i = 0; targets && i < PyList_GET_SIZE(targets); i++, url.length = 0) {
        PyObject *href = PyList_GET_ITEM(hrefs, i), *target;
        const char *at = PyUnicode_Check(href) && PyUnicode_IS_ASCII(href) ? PyUnicode_DATA(href) : NULL;
        if (!at || !add_target(&url, &base, at, at + PyUnicode_GET_LENGTH(href))) target = Py_NewRef(Py_None);
        else target = url.failed ? PyErr_NoMemory() : PyUnicode_DecodeASCII(url.start, url.length, NULL);
        if (target) PyList_SET_ITEM(targets, i, target);
        else Py_CLEAR(targets);
    }
    PyMem_RawFree(url.start);
    return targets;
}

/* Adds what Python makes of an href that is not plain. */
static void add_resolved(Growing *url, PyObject *resolve, const char *at, const char *end) {
    PyObject *target = PyObject_CallFunction(resolve, "N", PyUnicode_DecodeUTF8(at, end - at, "replace"));
    Py_ssize_t length;
    if (target && target != Py_None && (at = PyUnicode_AsUTF8AndSize(target, &length))) extend(url, at, length);
    Py_XDECREF(target);
}

/* Whether the end of `pairs` from `start` is not among those before it. `seen` is a hash table of their starts, plus one. */
static int is_new(const Growing *pairs, size_t start, size_t *seen, size_t slots) {
    size_t length = pairs->length - start, slot = 0;
    for (size_t at = start; at < pairs->length; at++) slot = slot * 33 + pairs->start[at];
    for (slot = (slot * 0x9E3779B97F4A7C15u >> 32) % slots; seen[slot]; slot = (slot + 1) % slots)
        if (!memcmp(pairs->start + seen[slot] - 1, pairs->start + start, length)) return 0;
    return seen[slot] = start + 1, 1;
}

/* LinkResolver.anchors. Takes a folder, the page's URL, a Layout's packed links, and what resolves the other hrefs. */
METHOD(plain_anchors) {
    Base base;
    Text own, links;
    PyObject *resolve;
    if (!PyArg_ParseTuple(args, "O&y#y#O", read_base, &base, BYTES(own), BYTES(links), &resolve)) return NULL;
    const char *at = links.start, *end = at + links.length, *text, *last;
    size_t slots = 1, *seen;
    for (const char *each = at; each < end; each++) slots += !*each;
    if (!(seen = PyMem_Calloc(slots, sizeof(size_t)))) return PyErr_NoMemory();
    Growing pairs = {0};
    for (; (text = memchr(at, 0, end - at)) && (last = memchr(text + 1, 0, end - text - 1)); at = last + 1) {
        size_t start = pairs.length;
        if (!add_target(&pairs, &base, at, text)) add_resolved(&pairs, resolve, at, text);
        if (pairs.failed || PyErr_Occurred()) break;
        int leads_away = pairs.length > start && !same((Text){pairs.start + start, pairs.length - start}, own);
        if (leads_away) extend(&pairs, text, last + 1 - text);
        if (!leads_away || pairs.failed || !is_new(&pairs, start, seen, slots)) pairs.length = start;
    }
    PyMem_Free(seen);
    return PyErr_Occurred() ? PyMem_RawFree(pairs.start), NULL : as_bytes(&pairs);
}
