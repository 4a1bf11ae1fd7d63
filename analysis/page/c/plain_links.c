/* Resolves the commonest kind of link, a plain path on a plainly named host, ten times as fast as a call of the
 * URL parser. It answers None for all others. A property test holds its answers to the parser's.
 */
#include "native.h"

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

static PyObject *joined(const char *start, Py_ssize_t kept, const char *at, const char *end) {
    PyObject *url = PyUnicode_New(kept + (end - at), 127);
    if (!url) return NULL;
    memcpy(PyUnicode_DATA(url), start, kept);
    memcpy((char *)PyUnicode_DATA(url) + kept, at, end - at);
    return url;
}

static PyObject *target_of(const Base *base, PyObject *href) {
    if (!PyUnicode_Check(href) || !PyUnicode_IS_ASCII(href)) Py_RETURN_NONE;
    const char *at = PyUnicode_DATA(href), *end = at + PyUnicode_GET_LENGTH(href);
    Py_ssize_t root = base->origin + 1, kept = base->folder;
    if (at == end || starts_with(at, end, "//", 2)) Py_RETURN_NONE;
    if (starts_with(at, end, base->start, root)) at += root, kept = root;
    else if (starts_with(at, end, "https://", 8) || starts_with(at, end, "http://", 7)) {
        const char *path = plain_host_end(at + 7 + (at[4] == 's'), end), *slash = "/";
        if (!path || !is_plain(path, end)) Py_RETURN_NONE;
        return path < end ? Py_NewRef(href) : joined(at, end - at, slash, slash + 1);
    } else if (*at == '/') at++, kept = root;
    else if (starts_with(at, end, "./", 2)) at += 2;
    for (; starts_with(at, end, "../", 3); at += 3)
        if (kept > root) do kept--; while (base->start[kept - 1] != '/');
    if (!is_plain(at, end)) Py_RETURN_NONE;
    return joined(base->start, kept, at, end);
}

/* Takes a folder's URL as the parser spells it, with its last slash. */
METHOD(resolve_plain) {
    PyObject *folder, *hrefs;
    if (!PyArg_ParseTuple(args, "UO!", &folder, &PyList_Type, &hrefs)) return NULL;
    Base base = {PyUnicode_DATA(folder), 0, PyUnicode_GET_LENGTH(folder)};
    if (!PyUnicode_IS_ASCII(folder) || base.folder <= 8 || base.start[base.folder - 1] != '/')
        return PyErr_Format(PyExc_ValueError, "not the URL of a folder");
    base.origin = (const char *)memchr(base.start + 8, '/', base.folder - 8) - base.start;
    PyObject *targets = PyList_New(PyList_GET_SIZE(hrefs));
    for (Py_ssize_t i = 0; targets && i < PyList_GET_SIZE(targets); i++) {
        PyObject *target = target_of(&base, PyList_GET_ITEM(hrefs, i));
        if (target) PyList_SET_ITEM(targets, i, target);
        else Py_CLEAR(targets);
    }
    return targets;
}
