/* marking.Marker, function for function. text_walk.c calls it as it lays the text out. */
#include "marking.h"

enum { STYLE, PICTURE, CONTAINER, SERIES, RULE };

static void *grown(Marker *m, void *items, size_t *room, size_t needed, size_t size) {
    if (needed <= *room) return items;
    void *more = PyMem_Realloc(items, (2 * needed + 64) * size);
    if (!more) return m->failed = 1, items;
    return *room = 2 * needed + 64, more;
}

static void put(Marker *m, const char *start, size_t length) {
    m->out = grown(m, m->out, &m->room, m->length + length, 1);
    if (!m->failed && length) memcpy(m->out + m->length, start, length), m->length += length;
}

static void put_number(Marker *m, size_t number) {
    char digits[24], *at = digits + sizeof digits;
    do *--at = '0' + number % 10;
    while (number /= 10);
    put(m, at, digits + sizeof digits - at);
}

static void put_printable(Marker *m, Text text, int keep_blanks) {
    m->out = grown(m, m->out, &m->room, m->length + text.length, 1);
    if (m->failed) return;
    char *to = m->out + m->length;
    for (size_t i = 0; i < text.length; i++) {
        unsigned char c = text.start[i];
        if (c >= ' ' || (keep_blanks && (c == '\t' || c == '\n' || c == '\r'))) *to++ = c;
    }
    if (text.length) m->length = to - m->out;
}

static Text text_of(Marker *m, PyObject *string) {
    Py_ssize_t length;
    const char *start = PyUnicode_AsUTF8AndSize(string, &length);
    return start ? (Text){start, length} : (m->failed = 1, (Text){"", 0});
}

static Text value_of(void *node, Text wanted) {
    for (void *attribute = lexbor.first_attribute(node); attribute; attribute = lexbor.next_attribute(attribute)) {
        Text name = {0}, value = {0};
        name.start = lexbor.name(attribute, &name.length);
        if (same(name, wanted) && (value.start = lexbor.value(attribute, &value.length))) return value;
    }
    return (Text){"", 0};
}

static void put_mark(Marker *m, const Mark *mark) {
    put(m, mark->name.start, mark->name.length);
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(mark->attributes); i++) {
        Text name = text_of(m, PyTuple_GET_ITEM(mark->attributes, i));
        put(m, "\t", 1);
        if (name.length) put_printable(m, value_of(mark->node, name), 0);
        else put_number(m, (uintptr_t)mark->node);
    }
}

static void close_spans(Marker *m, size_t down_to) {
    for (; m->spans.open > down_to; m->spans.open--) put(m, "\1\1", 2);
}

static void end_run(Marker *m) { close_spans(m, 0), m->in_run = m->after_break = 0; }

static void open_all(Marker *m) {
    for (Marks *all = &m->containers; all->open < all->count; all->open++)
        end_run(m), put(m, "\0<", 2), put_mark(m, all->marks + all->open);
}

static void write_words(Marker *m, const Place *at, Text words, int apart) {
    open_all(m);
    if (!m->in_run) put(m, "\0", 1), put_number(m, at->line), put(m, "\2", 1);
    else if (m->after_break || apart) put(m, m->after_break ? "\n" : " ", 1);
    m->in_run = 1, m->after_break = 0;
    for (Marks *all = &m->spans; !at->verbatim && all->open < all->count; all->open++)
        put(m, "\1", 1), put_mark(m, all->marks + all->open), put(m, "\1", 1);
    put_printable(m, words, 1);
}

static int is_kept(Marker *m, size_t line) { return line < m->kept.length && m->kept.start[line]; }

static int follows_kept(Marker *m, const Place *at) {
    return is_kept(m, at->line - (at->line && at->line_start == at->text.length));
}

void mark_text(Marker *m, const Place *at) {
    size_t start = Py_MAX(m->taken, at->line_start);
    m->taken = at->text.length;
    if (start == m->taken || !is_kept(m, at->line)) return;
    int spaced = !at->verbatim && at->text.start[start] == ' ';
    write_words(m, at, (Text){at->text.start + start + spaced, m->taken - start - spaced}, spaced || start == at->line_start);
}

static Mark *innermost(Marks *all) { return all->count ? all->marks + all->count - 1 : NULL; }

static void push(Marker *m, const Place *at, void *node, PyObject *rule) {
    if (!PyTuple_Check(rule) || PyTuple_GET_SIZE(rule) != 3 || !PyTuple_Check(PyTuple_GET_ITEM(rule, 2))) return;
    int role = PyLong_AsLong(PyTuple_GET_ITEM(rule, 0)), is_span = role == STYLE || role == PICTURE;
    Text name = text_of(m, PyTuple_GET_ITEM(rule, 1));
    for (size_t i = 0; is_span && i < m->spans.count; i++)
        if (same(m->spans.marks[i].name, name)) return;
    int counts = !is_span && m->containers.count && innermost(&m->containers)->role == SERIES;
    Marks *all = is_span ? &m->spans : &m->containers;
    all->marks = grown(m, all->marks, &all->room, all->count + 1, sizeof(Mark));
    if (m->failed) return;
    all->marks[all->count++] = (Mark){at->depth, role, node, name, PyTuple_GET_ITEM(rule, 2)};
    if (counts) open_all(m);
}

void mark_entry(Marker *m, const Place *at, void *node, int is_block, int is_break, int is_struck) {
    mark_text(m, at);
    if (is_block || (is_break && m->after_break)) end_run(m);
    else if (is_break) close_spans(m, 0), m->after_break = m->in_run;
    uintptr_t tag = is_struck ? 0 : lexbor.tag_id(node);
    if (tag < (uintptr_t)PyTuple_GET_SIZE(m->rules)) push(m, at, node, PyTuple_GET_ITEM(m->rules, tag));
}

void mark_exit(Marker *m, const Place *at, int is_block, int has_text) {
    mark_text(m, at);
    Mark *span = innermost(&m->spans), *container = innermost(&m->containers);
    if (span && span->depth == at->depth) {
        if (span->role == PICTURE && !has_text && follows_kept(m, at)) write_words(m, at, (Text){"", 0}, at->space);
        close_spans(m, --m->spans.count);
    }
    if (is_block) end_run(m);
    if (container && container->depth == at->depth) {
        if (container->role == RULE && follows_kept(m, at)) open_all(m);
        if (m->containers.open > --m->containers.count) end_run(m), put(m, "\0>", 2), m->containers.open--;
    }
}

PyObject *finish_marks(Marker *m) {
    PyObject *marked = m->failed || PyErr_Occurred() ? NULL : PyUnicode_DecodeUTF8(m->out ? m->out : "", m->length, "replace");
    PyMem_Free(m->out), PyMem_Free(m->spans.marks), PyMem_Free(m->containers.marks);
    return marked || PyErr_Occurred() ? marked : PyErr_NoMemory();
}
