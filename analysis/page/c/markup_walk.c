/* markup_walk.py, without the GIL. */
#include "native.h"

typedef struct { char *start; size_t length, capacity; int failed; } Output;

typedef struct {
    Output ids, fragment_links, elements;
    size_t hidden_below, drawn_below; /* the depth of the outermost element that hides, or is an <svg>; or SIZE_MAX */
} Markup;

static void write_text(Output *out, Text text) {
    if (out->length + text.length > out->capacity) {
        size_t capacity = 2 * (out->length + text.length) + 1024;
        char *grown = PyMem_RawRealloc(out->start, capacity);
        if (!grown) { out->failed = 1; return; }
        out->start = grown, out->capacity = capacity;
    }
    if (text.length) memcpy(out->start + out->length, text.start, text.length);
    out->length += text.length;
}

static void write_field(Output *out, Text text) { write_text(out, text), write_text(out, (Text){"", 1}); }

static int has_at(Text text, size_t at, const char *word) {
    for (; *word; at++, word++)
        if (at >= text.length || Py_TOLOWER(text.start[at]) != *word) return 0;
    return 1;
}

static int holds(Text text, const char *word) {
    for (size_t at = 0; at < text.length; at++)
        if (has_at(text, at, word)) return 1;
    return 0;
}

static Text tag_of(void *element) {
    Text tag = {0};
    tag.start = lexbor.tag(element, &tag.length);
    return tag;
}

static int is_noted(Text tag) {
#define IS(word) || equals(tag, word)
    return 0 IS("audio") IS("base") IS("embed") IS("frameset") IS("h1") IS("iframe") IS("image") IS("img") IS("link")
        IS("object") IS("script") IS("source") IS("style") IS("title") IS("track") IS("use") IS("video");
}

static void write_words(Output *out, void *element) {
    for (void *node = lexbor.child(element), *next; node; node = next) {
        if (lexbor.type(node) == TEXT_NODE) {
            Text text = {0};
            if ((text.start = lexbor.text(node, &text.length))) write_text(out, text);
        } else if (lexbor.type(node) == ELEMENT_NODE) {
            Text tag = tag_of(node);
            if (equals(tag, "br") || equals(tag, "div") || equals(tag, "h1")) write_text(out, (Text){" ", 1});
            /* An inner heading tells its own words, or nested ones would take quadratic time. */
            int is_silent = equals(tag, "script") || equals(tag, "style") || equals(tag, "svg") || equals(tag, "h1");
            if (!is_silent && (next = lexbor.child(node))) continue;
        }
        while (!(next = lexbor.next(node)) && (node = lexbor.parent(node)) != element) {}
    }
}

#define EACH_ATTRIBUTE(element) for (void *at = lexbor.first_attribute(element); at; at = lexbor.next_attribute(at))

static void read_attribute(void *attribute, Text *name, Text *value) {
    name->start = lexbor.name(attribute, &name->length);
    if (!(value->start = lexbor.value(attribute, &value->length))) value->length = 0;
}

static void visit(Markup *markup, void *element, size_t depth) {
    Text tag = tag_of(element), name = {0}, value = {0};
    int is_link = equals(tag, "a") || equals(tag, "area"), noted = is_noted(tag), hides = equals(tag, "noscript"), is_json_ld = 0;
    int is_meta = equals(tag, "meta");
    EACH_ATTRIBUTE(element) {
        read_attribute(at, &name, &value);
        if (equals(name, "class")) continue;
        if (is_meta) noted |= equals(name, "http-equiv") || (!equals(name, "content") && holds(value, "description"));
        if (equals(name, "href")) {
            if (is_link && value.length && memchr(value.start, '#', value.length)) write_field(&markup->fragment_links, value);
        } else if (equals(name, "id") || (equals(name, "name") && equals(tag, "a"))) {
            if (value.length) write_field(&markup->ids, value);
        } else if (equals(name, "style")) noted |= holds(value, "url(");
        else if (equals(name, "src")) noted |= equals(tag, "input");
        else if (equals(name, "rel")) noted |= is_link;
        else if (equals(name, "aria-level")) noted |= equals(value, "1");
        else if (equals(name, "type")) is_json_ld = holds(value, "ld+json");
        else if (equals(name, "hidden") || (equals(name, "aria-hidden") && equals(value, "true"))) hides = 1;
    }
    if (depth <= markup->hidden_below) markup->hidden_below = hides ? depth : SIZE_MAX;
    if (depth <= markup->drawn_below) markup->drawn_below = equals(tag, "svg") ? depth : SIZE_MAX;
    if (!noted) return;
    Output *out = &markup->elements;
    write_field(out, tag);
    write_field(out, (Text){"hidden", markup->hidden_below == SIZE_MAX ? 0 : 6});
    write_field(out, (Text){"drawn", markup->drawn_below == SIZE_MAX ? 0 : 5});
    if (equals(tag, "title") || equals(tag, "h1") || equals(tag, "style") || (is_json_ld && equals(tag, "script")))
        write_words(out, element);
    EACH_ATTRIBUTE(element) {
        read_attribute(at, &name, &value);
        if (!is_meta && has_at(value, 0, "data:")) value.length = 5;
        write_text(out, (Text){"", 1}), write_field(out, name), write_text(out, value);
    }
    write_text(out, (Text){"\xff", 1});
}

/* Takes the address of an <html> element, whose parser the caller keeps alive. */
METHOD(walk_markup) {
    unsigned long long root;
    if (!PyArg_ParseTuple(args, "K", &root) || !is_bound()) return NULL;
    Markup markup = {.hidden_below = SIZE_MAX, .drawn_below = SIZE_MAX};
    size_t depth = 0;
    Py_BEGIN_ALLOW_THREADS
    for (void *node = (void *)(uintptr_t)root, *next; node; node = next) {
        if (lexbor.type(node) == ELEMENT_NODE) {
            visit(&markup, node, depth);
            if ((next = lexbor.child(node))) { depth++; continue; }
        }
        while (!(next = lexbor.next(node)) && depth) node = lexbor.parent(node), depth--;
    }
    Py_END_ALLOW_THREADS
    Output *outputs[] = {&markup.ids, &markup.fragment_links, &markup.elements};
    PyObject *result = PyTuple_New(3);
    for (int i = 0; i < 3; i++) {
        PyObject *part = !result ? NULL : outputs[i]->failed ? PyErr_NoMemory() : PyBytes_FromStringAndSize(outputs[i]->start, outputs[i]->length);
        if (part) PyTuple_SET_ITEM(result, i, part);
        else Py_CLEAR(result);
        PyMem_RawFree(outputs[i]->start);
    }
    return result;
}
