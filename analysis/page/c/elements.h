/* Reading elements, and packing one as markup_walk.pack_element does. */
#include "growing.h"

#define EACH_ATTRIBUTE(element) for (void *at = lexbor.first_attribute(element); at; at = lexbor.next_attribute(at))

static inline Text tag_of(void *element) {
    Text tag = {0};
    tag.start = lexbor.tag(element, &tag.length);
    return tag;
}

static inline Text text_of(void *node) {
    Text text = {0};
    if (!(text.start = lexbor.text(node, &text.length))) text.length = 0;
    return text;
}

static inline void read_attribute(void *attribute, Text *name, Text *value) {
    name->start = lexbor.name(attribute, &name->length);
    if (!(value->start = lexbor.value(attribute, &value->length))) *value = (Text){"", 0};
}

static inline Text attribute_of(void *element, const char *wanted) {
    Text name = {0}, value = {0};
    EACH_ATTRIBUTE(element)
        if (read_attribute(at, &name, &value), equals(name, wanted)) return value;
    return (Text){0};
}

/* The node after this one in the document, or NULL at the end of `top`. It keeps count of the depth. */
static inline void *node_after(void *node, void *top, size_t *depth) {
    void *next = lexbor.child(node);
    if (next) return ++*depth, next;
    for (; node != top && !(next = lexbor.next(node)); node = lexbor.parent(node)) --*depth;
    return next;
}

static inline int has_at(Text text, size_t at, const char *word) {
    for (; *word; at++, word++)
        if (at >= text.length || Py_TOLOWER(text.start[at]) != *word) return 0;
    return 1;
}

static inline void write_text(Growing *out, Text text) {
    if (text.length) extend(out, text.start, text.length);
}

static inline void write_field(Growing *out, Text text) { write_text(out, text), extend(out, "", 1); }

/* What follows an element's text, up to and with its end. */
static inline void write_attributes(Growing *out, void *element) {
    Text name = {0}, value = {0};
    EACH_ATTRIBUTE(element) {
        read_attribute(at, &name, &value);
        if (has_at(value, 0, "data:") && !equals(tag_of(element), "meta")) value.length = 5;
        extend(out, "", 1), write_field(out, name), write_text(out, value);
    }
    extend(out, "\xff", 1);
}

/* A tuple of so many runs as bytes, with room for more after them. */
static inline PyObject *tuple_of_runs(const Growing *runs, int count, int more) {
    PyObject *result = PyTuple_New(count + more), *part;
    for (int i = 0; result && i < count; i++)
        if (!runs[i].failed && (part = PyBytes_FromStringAndSize(runs[i].start, runs[i].length))) PyTuple_SET_ITEM(result, i, part);
        else Py_CLEAR(result);
    return result;
}
