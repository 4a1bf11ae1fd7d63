/* markup_walk.py, without the GIL. */
#include "elements.h"

enum { IDS, FRAGMENT_LINKS, ELEMENTS, DECLARATIONS, OUTPUTS }; /* the fields of a MarkupWalk */

typedef struct {
    unsigned long long document;
    Growing outputs[OUTPUTS];
    size_t hidden_below, drawn_below; /* the depth of the outermost element that hides, or is an <svg>; or SIZE_MAX */
    int has_microdata;
} Markup;

static int holds(Text text, const char *word) {
    for (size_t at = 0; at < text.length; at++)
        if (has_at(text, at, word)) return 1;
    return 0;
}

static int is_noted(Text tag) {
#define IS(word) || equals(tag, word)
    return 0 IS("audio") IS("base") IS("embed") IS("frameset") IS("h1") IS("iframe") IS("image") IS("img") IS("link")
        IS("object") IS("script") IS("source") IS("style") IS("title") IS("track") IS("use") IS("video");
}

static void write_words(Growing *out, void *element) {
    for (void *node = lexbor.child(element), *next; node; node = next) {
        if (lexbor.type(node) == TEXT_NODE) {
            write_text(out, text_of(node));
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

static void write_element(Markup *markup, Growing *out, void *element, int has_words) {
    write_field(out, tag_of(element));
    write_field(out, (Text){"hidden", markup->hidden_below == SIZE_MAX ? 0 : 6});
    write_field(out, (Text){"drawn", markup->drawn_below == SIZE_MAX ? 0 : 5});
    if (has_words) write_words(out, element);
    write_attributes(out, element);
}

static void visit(Markup *markup, void *element, size_t depth) {
    Text tag = tag_of(element), name = {0}, value = {0};
    int is_link = equals(tag, "a") || equals(tag, "area"), noted = is_noted(tag), hides = equals(tag, "noscript"), is_json_ld = 0;
    int is_meta = equals(tag, "meta"), is_title = equals(tag, "title"), declares = is_meta || equals(tag, "base");
    EACH_ATTRIBUTE(element) {
        read_attribute(at, &name, &value);
        if (equals(name, "class")) continue;
        if (is_meta) noted |= equals(name, "http-equiv") || (!equals(name, "content") && holds(value, "description"));
        if (equals(name, "href")) {
            if (is_link && value.length && memchr(value.start, '#', value.length)) write_field(markup->outputs + FRAGMENT_LINKS, value);
        } else if (equals(name, "id") || (equals(name, "name") && equals(tag, "a"))) {
            if (value.length) write_field(markup->outputs + IDS, value);
        } else if (equals(name, "style")) noted |= holds(value, "url(");
        else if (equals(name, "src")) noted |= equals(tag, "input");
        else if (equals(name, "rel")) noted |= is_link, declares |= equals(tag, "link") && holds(value, "canonical");
        else if (equals(name, "aria-level")) noted |= equals(value, "1");
        else if (equals(name, "type")) is_json_ld = equals(tag, "script") && holds(value, "ld+json");
        else if (equals(name, "itemscope")) markup->has_microdata = 1;
        else if (equals(name, "hidden") || (equals(name, "aria-hidden") && equals(value, "true"))) hides = 1;
    }
    if (depth <= markup->hidden_below) markup->hidden_below = hides ? depth : SIZE_MAX;
    if (depth <= markup->drawn_below) markup->drawn_below = equals(tag, "svg") ? depth : SIZE_MAX;
    int has_words = is_title || is_json_ld || equals(tag, "h1") || equals(tag, "style");
    if (noted) write_element(markup, markup->outputs + ELEMENTS, element, has_words);
    if (declares || is_json_ld || (is_title && markup->drawn_below == SIZE_MAX))
        write_element(markup, markup->outputs + DECLARATIONS, element, has_words);
}

/* Takes the address of a document, whose parser the caller keeps alive. */
static int take_markup(void *state, PyObject *arguments) {
    Markup *markup = state;
    markup->hidden_below = markup->drawn_below = SIZE_MAX;
    return PyArg_ParseTuple(arguments, "K", &markup->document);
}

static int walk_markup(void *state, PyThreadState *released) {
    Markup *markup = state;
    void *document = (void *)(uintptr_t)markup->document;
    size_t depth = 0;
    for (void *node = document; node; node = node_after(node, document, &depth))
        if (lexbor.type(node) == ELEMENT_NODE) visit(markup, node, depth);
    return 1;
}

static PyObject *give_markup(void *state) {
    Markup *markup = state;
    PyObject *result = tuple_of_runs(markup->outputs, OUTPUTS, 1);
    if (result) PyTuple_SET_ITEM(result, OUTPUTS, PyBool_FromLong(markup->has_microdata));
    return result;
}

static void drop_markup(void *state) {
    for (int i = 0; i < OUTPUTS; i++) PyMem_RawFree(((Markup *)state)->outputs[i].start);
}

const Job MARKUP_JOB = {"walk markup", sizeof(Markup), take_markup, walk_markup, give_markup, drop_markup};
