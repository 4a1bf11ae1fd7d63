/* text_walk.Walker, function for function. */
#include "native.h"

enum { INLINE, BLOCK, BREAK, VERBATIM, LINK, IMAGE, UNSEEN, DIALOG, NOSCRIPT }; /* as in text_walk.py */
enum { KNOWN_TAGS = 512 };
enum { LINES, LINK_LENGTHS, LINKS, BOXES, NAMES, RESULTS };
enum { ROLE, CLASS, ID, HREF, ALT, STYLE, HIDDEN, OPEN, ATTRIBUTES };
static const char *const attribute_names[] = {"role", "class", "id", "href", "alt", "style", "hidden", "open"};

static char kinds[KNOWN_TAGS];

typedef struct {
    void *node;
    int kind, on_new_line;
    Py_ssize_t line, box;
    size_t offset;
    Text attributes[ATTRIBUTES];
} Open;

typedef struct {
    PyObject *results[RESULTS];
    char *text; /* all that has been laid out; the room past its end is scratch space */
    size_t length, room, line_start, linked, depth, stack_room;
    Open *stack;
    int noscript, failed, space, verbatim, links, after_link;
    Text image_text;
} Walker;

/* Returns where `bytes` more can be written. */
static char *make_room(Walker *w, size_t bytes) {
    if (w->length + bytes >= w->room) {
        size_t room = 2 * (w->length + bytes) + 4096;
        char *text = PyMem_Realloc(w->text, room);
        if (!text) return w->failed = 1, NULL;
        w->text = text, w->room = room;
    }
    return w->text + w->length;
}

static void add_newline(Walker *w) {
    if (make_room(w, 1)) w->text[w->length++] = '\n';
}

static void add_result(Walker *w, int list, PyObject *item) {
    if (!item || PyList_Append(w->results[list], item)) w->failed = 1;
    Py_XDECREF(item);
}

static PyObject *string(const char *start, size_t length) {
    return PyUnicode_DecodeUTF8(start ? start : "", length, "replace");
}

static int is_latin(const char *at, const char *end, char code) {
    return *at == '\xc2' && at + 1 < end && at[1] == code;
}

/* The bytes of the blank or no-break space at `at`, or 0. */
static int space_at(const char *at, const char *end) { return is_space(*at) ? 1 : 2 * is_latin(at, end, '\xa0'); }

static size_t copy_single_spaced(char *to, const char *at, size_t length) {
    size_t copied = 0;
    for (const char *end = at + length; at < end;) {
        int space = space_at(at, end);
        if (!space) to[copied++] = *at++;
        else if (at += space, copied && to[copied - 1] != ' ') to[copied++] = ' ';
    }
    return copied - (copied && to[copied - 1] == ' ');
}

static int on_new_line(Walker *w) { return w->line_start == w->length; }

static void add_line(Walker *w) {
    add_result(w, LINES, string(w->text + w->line_start, w->length - w->line_start));
    add_result(w, LINK_LENGTHS, PyLong_FromSize_t(w->linked));
    add_newline(w);
    w->line_start = w->length, w->linked = 0;
}

static void end_line(Walker *w) {
    if (on_new_line(w)) return;
    if (!w->verbatim) add_line(w);
    else if (w->text[w->length - 1] != '\n') add_newline(w);
}

static void end_verbatim(Walker *w) {
    size_t at = w->line_start;
    while (at < w->length && is_space(w->text[at])) at++;
    if (at < w->length) add_line(w);
    else w->line_start = w->length, w->linked = 0;
}

static void add_text(Walker *w, void *node) {
    size_t length = 0, before = w->length;
    const char *at = lexbor.text(node, &length); /* a copy, which goes with the document */
    char *to = make_room(w, length + 1);
    w->after_link = 0;
    if (!at || !to) return;
    if (w->verbatim) memcpy(to, at, length), to += length;
    else for (const char *end = at + length, *line = w->text + w->line_start; at < end;) {
        if (!w->space) while (at < end && (signed char)*at > ' ') *to++ = *at++; /* the rest of an ASCII word */
        if (at == end) break;
        int space = space_at(at, end);
        if (space) w->space = 1, at += space;
        else if (is_latin(at, end, '\xad')) at += 2; /* a soft hyphen */
        else {
            if (w->space && to > line) *to++ = ' ';
            w->space = 0, *to++ = *at++;
        }
    }
    w->length = to - w->text;
    for (; w->links && before < w->length; before++) w->linked += (w->text[before] & 0xC0) != 0x80;
}

static void read_attributes(void *node, Text *found) {
    memset(found, 0, ATTRIBUTES * sizeof(Text));
    for (void *attribute = lexbor.first_attribute(node); attribute; attribute = lexbor.next_attribute(attribute)) {
        size_t length = 0;
        const char *name = lexbor.name(attribute, &length);
        for (int i = 0; name && length && i < ATTRIBUTES; i++) {
            const char *wanted = attribute_names[i];
            if (*name != *wanted || length != strlen(wanted) || memcmp(name, wanted, length)) continue;
            if (!(found[i].start = lexbor.value(attribute, &found[i].length))) found[i] = (Text){"", 0};
        }
    }
}

static int style_hides(Walker *w, Text style) {
    char *packed = make_room(w, style.length + 2), *to = packed;
    if (!packed) return 0;
    *to++ = ';';
    for (size_t i = 0; i < style.length; i++)
        if (!is_space(style.start[i])) *to++ = Py_TOLOWER(style.start[i]);
    *to = 0;
    return strstr(packed, ";display:none") || strstr(packed, ";visibility:hidden")
        || strstr(packed, ";visibility:collapse");
}

static int kind_of(Walker *w, void *node, const Text *attributes) {
    uintptr_t tag = lexbor.tag_id(node);
    int kind = tag < KNOWN_TAGS ? kinds[tag] : INLINE;
    Text hidden = attributes[HIDDEN];
    int is_streamed = attributes[ID].length >= 2 && !memcmp(attributes[ID].start, "S:", 2);
    if (hidden.start && !is_streamed && (hidden.length != 11 || memcmp(hidden.start, "until-found", 11))) return UNSEEN;
    if (attributes[STYLE].length && style_hides(w, attributes[STYLE])) return UNSEEN;
    if (kind == DIALOG) return attributes[OPEN].start ? BLOCK : UNSEEN;
    if (kind == NOSCRIPT) return w->noscript ? INLINE : UNSEEN;
    return kind == LINK && !attributes[HREF].length ? INLINE : kind;
}

/* Returns whether the element is shown, and so is now on the stack. */
static int enter(Walker *w, void *node) {
    if (w->depth == w->stack_room) {
        Open *stack = PyMem_Realloc(w->stack, (2 * w->depth + 64) * sizeof(Open));
        if (!stack) return !(w->failed = 1);
        w->stack = stack, w->stack_room = 2 * w->depth + 64;
    }
    Open *opened = w->stack + w->depth;
    read_attributes(node, opened->attributes);
    int kind = w->depth ? kind_of(w, node, opened->attributes) : BLOCK;
    if (kind == UNSEEN) return 0;
    if (kind == BREAK && w->verbatim) add_newline(w);
    else if (kind == BLOCK || kind == BREAK || kind == VERBATIM) end_line(w), w->verbatim += kind == VERBATIM;
    else if (kind == LINK) w->space |= w->after_link, w->links++, w->image_text.length = 0;
    else if (kind == IMAGE && w->links && !w->image_text.length) w->image_text = opened->attributes[ALT];
    w->after_link = 0, w->depth++;
    opened->node = node, opened->kind = kind, opened->on_new_line = on_new_line(w), opened->offset = w->length;
    opened->line = PyList_GET_SIZE(w->results[LINES]), opened->box = PyList_GET_SIZE(w->results[BOXES]);
    return 1;
}

static void add_pair(Walker *w, PyObject *first, PyObject *second) {
    add_result(w, LINKS, first && second ? PyTuple_Pack(2, first, second) : NULL);
    Py_XDECREF(first);
    Py_XDECREF(second);
}

static void add_link(Walker *w, const Open *opened) {
    size_t length = w->length - opened->offset;
    char *text = make_room(w, length + w->image_text.length);
    if (!text) return;
    length = copy_single_spaced(text, w->text + opened->offset, length);
    if (!length && w->image_text.length) length = copy_single_spaced(text, w->image_text.start, w->image_text.length);
    Text href = opened->attributes[HREF];
    const char *fragment = memchr(href.start, '#', href.length);
    if (length) add_pair(w, string(href.start, fragment ? (size_t)(fragment - href.start) : href.length), string(text, length));
}

static void add_box(Walker *w, const Open *opened, Py_ssize_t end) {
    const Text *names = opened->attributes;
    char *start = make_room(w, names[ROLE].length + names[CLASS].length + names[ID].length + 3), *to = start;
    if (!start) return;
    for (int i = ROLE; i <= ID; i++) {
        if (names[i].length) memcpy(to, names[i].start, names[i].length);
        to += names[i].length, *to++ = '\t';
    }
    add_result(w, NAMES, string(start, to - start - 1));
    Py_ssize_t fields[] = {lexbor.tag_id(opened->node), opened->line, end, opened->box};
    PyObject *box = PyTuple_New(4);
    for (int i = 0; box && i < 4; i++) {
        PyObject *field = PyLong_FromSsize_t(fields[i]);
        if (field) PyTuple_SET_ITEM(box, i, field);
        else Py_CLEAR(box);
    }
    add_result(w, BOXES, box);
}

static void leave(Walker *w, const Open *opened) {
    int kind = opened->kind;
    if (kind == VERBATIM && w->verbatim == 1) end_verbatim(w);
    else if (kind == BLOCK || kind == VERBATIM) end_line(w);
    else if (kind == LINK) w->links--, add_link(w, opened);
    w->verbatim -= kind == VERBATIM, w->after_link = kind == LINK;
    Py_ssize_t end = PyList_GET_SIZE(w->results[LINES]);
    if (end > opened->line && opened->on_new_line && on_new_line(w)) add_box(w, opened, end);
}

static void walk_body(Walker *w, void *body) {
    if (!enter(w, body)) return;
    for (void *node = lexbor.child(body); w->depth && !w->failed;) {
        if (!node) {
            const Open *opened = w->stack + --w->depth;
            leave(w, opened);
            node = lexbor.next(opened->node);
            continue;
        }
        int type = lexbor.type(node);
        if (type == TEXT_NODE) add_text(w, node);
        node = type == ELEMENT_NODE && enter(w, node) ? lexbor.child(node) : lexbor.next(node);
    }
}

/* Takes the address of a body, whose parser the caller keeps alive. */
METHOD(lay_out) {
    Walker w = {0};
    unsigned long long body;
    if (!PyArg_ParseTuple(args, "Kp", &body, &w.noscript)) return NULL;
    if (!is_bound()) return NULL;
    PyObject *results = PyTuple_New(RESULTS);
    if (!results) return NULL;
    for (int i = 0; i < RESULTS; i++) {
        if (!(w.results[i] = PyList_New(0))) w.failed = 1;
        PyTuple_SET_ITEM(results, i, w.results[i]);
    }
    if (!w.failed) walk_body(&w, (void *)(uintptr_t)body);
    PyMem_Free(w.text), PyMem_Free(w.stack);
    if (!w.failed) return results;
    Py_DECREF(results);
    return PyErr_NoMemory();
}

METHOD(set_text_kinds) {
    const char *table;
    Py_ssize_t length;
    if (!PyArg_ParseTuple(args, "y#", &table, &length)) return NULL;
    if (length > KNOWN_TAGS) return PyErr_Format(PyExc_ValueError, "too many tags");
    memcpy(kinds, table, length);
    Py_RETURN_NONE;
}
