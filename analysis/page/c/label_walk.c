/* label_walk.py, without the GIL. */
#include "elements.h"

enum { RESOURCES, BODY_CLASSES, MAIN_HEADINGS, SUBHEADINGS, LINKS, LABELS, OUTPUTS }; /* the fields of a LabelWalk */
enum { MOST_ELEMENTS = 300, MOST_HEADINGS = 3, LONGEST_TEXT = 4096 };

typedef struct {
    unsigned long long document;
    Growing outputs[OUTPUTS];
    int counts[OUTPUTS];
    size_t head_below, h1_below; /* the depth of the outermost <head> or <h1> that is open, or SIZE_MAX */
} Labels;

static void end_text(Growing *out, size_t start) {
    out->length = Py_MIN(out->length, start + LONGEST_TEXT);
    extend(out, "", 1);
}

static void write_all_text(Growing *out, void *element, int is_spaced) {
    size_t start = out->length, depth = 0, pieces = 0;
    for (void *node = element; node && out->length < start + LONGEST_TEXT; node = node_after(node, element, &depth)) {
        if (lexbor.type(node) != TEXT_NODE) continue;
        if (is_spaced && pieces++) extend(out, " ", 1);
        write_text(out, text_of(node));
    }
    end_text(out, start);
}

static int links_away(void *element) {
    size_t depth = 0;
    for (void *node = element; node; node = node_after(node, element, &depth)) {
        Text href = lexbor.type(node) == ELEMENT_NODE && equals(tag_of(node), "a") ? attribute_of(node, "href") : (Text){0};
        if (href.start && !has_at(href, 0, "#") && !has_at(href, 0, "?")) return 1;
    }
    return 0;
}

static void write_label(Growing *out, void *element) {
    size_t start = out->length, at = start;
    for (void *node = lexbor.child(element); node; node = lexbor.next(node))
        if (lexbor.type(node) == TEXT_NODE) write_text(out, text_of(node));
    while (at < out->length && Py_ISSPACE(out->start[at])) at++;
    if (at < out->length || links_away(element)) end_text(out, start);
    else out->length = start, write_all_text(out, element, 0);
}

/* The output, if it has room for one more. */
static Growing *taking(Labels *labels, int output, int most) {
    return labels->counts[output] < most ? labels->counts[output]++, labels->outputs + output : NULL;
}

static void visit(Labels *labels, void *element, size_t depth) {
    Text tag = tag_of(element);
    Growing *out;
#define IS(word) equals(tag, word)
    if (depth <= labels->head_below) labels->head_below = IS("head") ? depth : SIZE_MAX;
    if (depth <= labels->h1_below) labels->h1_below = IS("h1") ? depth : SIZE_MAX;
    int is_resource = IS("script") ? !!attribute_of(element, "src").start : labels->head_below < depth && (IS("meta") || IS("link"));
    int is_link = IS("a") && labels->h1_below > depth && attribute_of(element, "href").start;
    int is_subheading = IS("h2") || IS("h3") || IS("caption") || IS("legend");
    int is_label = is_subheading || IS("h4") || IS("h5") || IS("h6") || IS("th") || IS("dt") || IS("label") || IS("button") || IS("summary");
    if (is_resource && (out = taking(labels, RESOURCES, MOST_ELEMENTS))) write_field(out, tag), extend(out, "\0\0", 2), write_attributes(out, element);
    if (IS("h1") && (out = taking(labels, MAIN_HEADINGS, MOST_HEADINGS))) write_all_text(out, element, 1);
    if (is_subheading && (out = taking(labels, SUBHEADINGS, MOST_HEADINGS))) write_all_text(out, element, 1);
    if (is_link && (out = taking(labels, LINKS, MOST_ELEMENTS))) write_all_text(out, element, 1);
    if (is_label && (out = taking(labels, LABELS, MOST_ELEMENTS))) write_label(out, element);
}

/* Takes the address of a document, whose parser the caller keeps alive. */
static int take_labels(void *state, PyObject *arguments) {
    Labels *labels = state;
    labels->head_below = labels->h1_below = SIZE_MAX;
    return PyArg_ParseTuple(arguments, "K", &labels->document);
}

static int walk_labels(void *state, PyThreadState *released) {
    Labels *labels = state;
    void *document = (void *)(uintptr_t)labels->document, *body = lexbor.body(document);
    size_t depth = 0;
    for (void *node = document; node; node = node_after(node, document, &depth))
        if (lexbor.type(node) == ELEMENT_NODE) visit(labels, node, depth);
    if (body) write_text(labels->outputs + BODY_CLASSES, attribute_of(body, "class")), end_text(labels->outputs + BODY_CLASSES, 0);
    return 1;
}

static PyObject *give_labels(void *state) { return tuple_of_runs(((Labels *)state)->outputs, OUTPUTS, 0); }

static void drop_labels(void *state) {
    for (int i = 0; i < OUTPUTS; i++) PyMem_RawFree(((Labels *)state)->outputs[i].start);
}

const Job LABELS_JOB = {"walk labels", sizeof(Labels), take_labels, walk_labels, give_labels, drop_labels};
