/* text_walk.Walker, function for function. A whole page is laid out without the GIL. */
#include "growing.h"
#include "marking.h"

enum { INLINE, BLOCK, BREAK, VERBATIM, LINK, IMAGE, UNSEEN, DIALOG, NOSCRIPT, STRUCK, SPELLED, SCRIPT };
enum { KNOWN_TAGS = 512, MOST_INLINES = 6, NEAREST = 3 };
/* layout.Packed, and then where each line begins and ends. */
enum { LINK_LENGTHS, INLINES, PICTURES, LINKS, TARGET_LINES, TARGET_IDS, BOXES, NAMES, PLACES, LINES, RESULTS };
enum { ROLE, CLASS, ID, ITEMPROP, ARIA_HIDDEN, HREF, ALT, STYLE, HIDDEN, OPEN, TYPE, NAME, ATTRIBUTES };
#define TEXT(literal) {literal, sizeof literal - 1}
static const Text attribute_names[] = {
    TEXT("role"), TEXT("class"), TEXT("id"), TEXT("itemprop"), TEXT("aria-hidden"), TEXT("href"),
    TEXT("alt"), TEXT("style"), TEXT("hidden"), TEXT("open"), TEXT("type"), TEXT("name"),
};

static char kinds[KNOWN_TAGS];
static PyObject *permalink_signs, *line_number_classes, *word_image_classes; /* tuples of bytes */

typedef struct {
    void *node;
    int kind, on_new_line, is_whole;
    Py_ssize_t line, box;
    size_t offset;
    char closing; /* or 0 */
    Text attributes[ATTRIBUTES];
} Open;

typedef struct {
    Growing results[RESULTS];
    unsigned long long top;
    PyObject *spell;
    PyThreadState *released; /* while the GIL is given up */
    char *text; /* all that has been laid out; the room past its end is scratch space */
    size_t length, room, line_start, linked, depth, stack_room;
    Open *stack;
    Marker *marker; /* if there is one, the marked text is all that is wanted */
    Py_ssize_t lines, boxes;
    Text inlines[2 * MOST_INLINES]; /* a tag and its class, in turns */
    int inline_count, noscript, pictures, failed, space, gap, verbatim, links, after_link, after_formula;
} Walker;

/* Returns where `bytes` more can be written. */
static char *make_room(Walker *w, size_t bytes) {
    if (w->length + bytes >= w->room) {
        size_t room = 2 * (w->length + bytes) + 4096;
        char *text = PyMem_RawRealloc(w->text, room);
        if (!text) return w->failed = 1, NULL;
        w->text = text, w->room = room;
    }
    return w->text + w->length;
}

static void add_newline(Walker *w) {
    if (make_room(w, 1)) w->text[w->length++] = '\n';
}

#define ADD_NUMBERS(w, result, ...) extend((w)->results + result, (int64_t[]){__VA_ARGS__}, sizeof (int64_t[]){__VA_ARGS__})

static void add_ended(Walker *w, int result, Text text, char end) {
    if (text.length) extend(w->results + result, text.start, text.length);
    extend(w->results + result, &end, 1);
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

#define PLACE(w) &(Place){{w->text, w->length}, w->line_start, w->lines, w->depth, w->verbatim, w->space}

static void add_line(Walker *w) {
    if (w->marker) mark_text(w->marker, PLACE(w));
    else {
        ADD_NUMBERS(w, LINES, w->line_start, w->length);
        ADD_NUMBERS(w, LINK_LENGTHS, w->linked);
        for (int i = 0; i < w->inline_count; i += 2) {
            add_ended(w, INLINES, (Text){0}, '<');
            add_ended(w, INLINES, w->inlines[i], ' '), add_ended(w, INLINES, w->inlines[i + 1], ' ');
        }
        add_ended(w, INLINES, (Text){0}, 0);
    }
    add_newline(w), w->lines++;
    w->line_start = w->length, w->linked = w->inline_count = w->after_formula = 0;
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

static int is_one_of(char c, const char *characters) { return c && strchr(characters, c); }

static void add_words(Walker *w, Text words) {
    size_t before = w->length;
    const char *at = words.start;
    char *to = words.length ? make_room(w, words.length + 1) : NULL;
    if (!to) return;
    if (w->verbatim) memcpy(to, at, words.length), to += words.length;
    else for (const char *end = at + words.length, *line = w->text + w->line_start; at < end;) {
        if (!w->space && !w->gap) while (at < end && (signed char)*at > ' ') *to++ = *at++; /* the rest of an ASCII word */
        if (at == end) break;
        int space = space_at(at, end);
        if (space) w->space = 1, at += space;
        else if (is_latin(at, end, '\xad')) at += 2; /* a soft hyphen */
        else {
            if (to > line && (w->space || (w->gap && !is_one_of(*at, ".,;:!?)]") && !is_one_of(to[-1], "([")))) *to++ = ' ';
            w->space = w->gap = 0, *to++ = *at++;
        }
    }
    w->length = to - w->text;
    if (w->length > before) w->gap = w->after_formula = 0;
    for (; w->links && before < w->length; before++) w->linked += (w->text[before] & 0xC0) != 0x80;
}

static Text word_at(PyObject *words, Py_ssize_t place) {
    PyObject *word = PyTuple_GET_ITEM(words, place);
    return (Text){PyBytes_AS_STRING(word), PyBytes_GET_SIZE(word)};
}

static int is_among(Text text, PyObject *words) {
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(words); i++)
        if (same(text, word_at(words, i))) return 1;
    return 0;
}

static int holds_any(Text text, PyObject *words) {
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(words); i++) {
        Text word = word_at(words, i);
        for (size_t at = 0; at + word.length <= text.length; at++)
            if (same((Text){text.start + at, word.length}, word)) return 1;
    }
    return 0;
}

static int numbers_lines(Text classes) {
    for (size_t at = 0, end; at < classes.length; at = end + 1) {
        for (end = at; end < classes.length && !is_space(classes.start[end]);) end++;
        if (is_among((Text){classes.start + at, end - at}, line_number_classes)) return 1;
    }
    return 0;
}

static int is_ornament(Walker *w, Text text) {
    const char *at = text.start, *end = at + text.length;
    for (int space; at < end && (space = space_at(at, end));) at += space;
    if (at == end) return 0;
    int is_number = Py_ISDIGIT(*at);
    const char *last = at;
    while (last < end && last - at < 4 && !space_at(last, end)) last++;
    int is_sign = !is_number && w->links && is_among((Text){at, last - at}, permalink_signs);
    if (!is_sign && !is_number) return 0;
    for (at = is_sign ? last : at; at < end; at += Py_MAX(1, space_at(at, end)))
        if (!space_at(at, end) && !(is_number && Py_ISDIGIT(*at))) return 0;
    for (size_t up = 1; up <= NEAREST && up <= w->depth; up++) {
        const Open *opened = w->stack + w->depth - up;
        Text href = opened->attributes[HREF];
        if (is_sign ? opened->kind == LINK && memchr(href.start, '#', href.length) : numbers_lines(opened->attributes[CLASS])) return 1;
    }
    return 0;
}

static void add_text(Walker *w, void *node) {
    Text text = {0};
    text.start = lexbor.text(node, &text.length); /* a copy, which goes with the document */
    w->after_link = 0;
    if (!text.start || is_ornament(w, text)) return;
    add_words(w, text);
}

static void add_picture(Walker *w, Text alt, Text classes) {
    if (w->verbatim || !alt.length) return;
    int stands_alone = on_new_line(w) && !holds_any(classes, word_image_classes);
    w->gap = 1, add_words(w, alt), w->gap = 1;
    if (!stands_alone || on_new_line(w)) return;
    ADD_NUMBERS(w, PICTURES, w->lines);
    add_line(w);
}

/* Few elements need it, so spelling.py is asked, and has no twin here. */
static void add_spelling(Walker *w, Open *opened) {
    char last = on_new_line(w) || (w->space && !w->verbatim) ? ' ' : w->text[w->length - 1];
    if (last & 0x80) last = 'x';
    if (w->released) PyEval_RestoreThread(w->released);
    PyObject *spelling = PyObject_CallFunction(w->spell, "Ns#", PyLong_FromVoidPtr(opened->node), &last, (Py_ssize_t)!is_space(last));
    const char *before, *closing;
    Py_ssize_t length;
    if (spelling && PyArg_ParseTuple(spelling, "s#sp", &before, &length, &closing, &opened->is_whole)) {
        opened->closing = *closing;
        w->gap |= opened->is_whole, add_words(w, (Text){before, length});
        w->gap |= opened->is_whole, w->after_formula |= opened->is_whole;
    } else w->failed = 1;
    Py_XDECREF(spelling);
    if (w->released) w->released = PyEval_SaveThread();
}

static void read_attributes(void *node, Text *found) {
    memset(found, 0, ATTRIBUTES * sizeof(Text));
    for (void *attribute = lexbor.first_attribute(node); attribute; attribute = lexbor.next_attribute(attribute)) {
        Text name = {0};
        name.start = lexbor.name(attribute, &name.length);
        for (int i = 0; i < ATTRIBUTES; i++) {
            if (!same(name, attribute_names[i])) continue;
            if (!(found[i].start = lexbor.value(attribute, &found[i].length))) found[i] = (Text){"", 0};
            break;
        }
    }
}

static int starts_with(Text text, const char *prefix) {
    return equals((Text){text.start, Py_MIN(text.length, strlen(prefix))}, prefix);
}

/* In lower case and without blanks, in the scratch space. */
static const char *packed_style(Walker *w, Text style) {
    char *packed = make_room(w, style.length + 2), *to = packed;
    if (!packed) return NULL;
    *to++ = ';';
    for (size_t i = 0; i < style.length; i++)
        if (!is_space(style.start[i])) *to++ = Py_TOLOWER(style.start[i]);
    *to = 0;
    return packed;
}

static int style_hides(const char *packed) {
    return strstr(packed, ";display:none") || strstr(packed, ";visibility:hidden")
        || strstr(packed, ";visibility:collapse");
}

static int kind_of(Walker *w, void *node, const Text *attributes) {
    uintptr_t tag = lexbor.tag_id(node);
    int kind = tag < KNOWN_TAGS ? kinds[tag] : INLINE;
    Text hidden = attributes[HIDDEN];
    if (hidden.start && !starts_with(attributes[ID], "S:") && !equals(hidden, "until-found")) return UNSEEN;
    if (w->after_formula && (kind == SCRIPT || equals(attributes[ARIA_HIDDEN], "true"))) return UNSEEN;
    if (equals(attributes[CLASS], "MathJax_Preview")) return UNSEEN;
    const char *style = attributes[STYLE].length ? packed_style(w, attributes[STYLE]) : NULL;
    if (style && style_hides(style)) return UNSEEN;
    if (style && kind == INLINE && strstr(style, "line-through")) return STRUCK;
    if (kind == DIALOG) return attributes[OPEN].start ? BLOCK : UNSEEN;
    if (kind == NOSCRIPT) return w->noscript ? INLINE : UNSEEN;
    if (kind == SCRIPT) return starts_with(attributes[TYPE], "math/tex") ? SPELLED : UNSEEN;
    return kind == LINK && !attributes[HREF].length ? INLINE : kind;
}

static void note_names(Walker *w, const Open *opened) {
    Text tag = {0}, target = opened->attributes[ID];
    if (opened->kind != BLOCK && opened->kind != VERBATIM) {
        tag.start = lexbor.tag(opened->node, &tag.length);
        if (w->inline_count < 2 * MOST_INLINES)
            w->inlines[w->inline_count++] = tag, w->inlines[w->inline_count++] = opened->attributes[CLASS];
    }
    if (!target.length && equals(tag, "a")) target = opened->attributes[NAME];
    if (!target.length) return;
    ADD_NUMBERS(w, TARGET_LINES, opened->line);
    add_ended(w, TARGET_IDS, target, 0);
}

/* Returns whether the element is shown, and so is now on the stack. */
static int enter(Walker *w, void *node) {
    if (w->depth == w->stack_room) {
        Open *stack = PyMem_RawRealloc(w->stack, (2 * w->depth + 64) * sizeof(Open));
        if (!stack) return !(w->failed = 1);
        w->stack = stack, w->stack_room = 2 * w->depth + 64;
    }
    Open *opened = w->stack + w->depth;
    read_attributes(node, opened->attributes);
    int kind = w->depth ? kind_of(w, node, opened->attributes) : BLOCK;
    if (kind == UNSEEN) return 0;
    if (w->marker && !w->verbatim) mark_entry(w->marker, PLACE(w), node, kind == BLOCK || kind == VERBATIM, kind == BREAK, kind == STRUCK);
    if (kind == BREAK && w->verbatim) add_newline(w);
    else if (kind == BLOCK || kind == BREAK || kind == VERBATIM) end_line(w), w->verbatim += kind == VERBATIM;
    else if (kind == LINK) w->space |= w->after_link, w->links++;
    w->gap |= kind == STRUCK, w->after_link = 0, w->depth++;
    opened->node = node, opened->kind = kind, opened->on_new_line = on_new_line(w), opened->offset = w->length;
    opened->line = w->lines, opened->box = w->boxes;
    opened->closing = 0, opened->is_whole = 0;
    if (!w->marker) note_names(w, opened);
    if (kind == IMAGE && w->pictures) add_picture(w, opened->attributes[ALT], opened->attributes[CLASS]);
    if (kind == SPELLED && !w->failed) add_spelling(w, opened);
    return 1;
}

static void add_link(Walker *w, const Open *opened) {
    size_t length = w->length - opened->offset;
    char *text = make_room(w, length);
    if (!text) return;
    length = copy_single_spaced(text, w->text + opened->offset, length);
    Text href = opened->attributes[HREF];
    const char *fragment = memchr(href.start, '#', href.length);
    if (fragment) href.length = fragment - href.start;
    if (length) add_ended(w, LINKS, href, 0), add_ended(w, LINKS, (Text){text, length}, 0);
}

static void add_box(Walker *w, const Open *opened) {
    for (int i = 0; i <= ARIA_HIDDEN; i++) add_ended(w, NAMES, opened->attributes[i], i < ARIA_HIDDEN ? '\t' : 0);
    ADD_NUMBERS(w, BOXES, lexbor.tag_id(opened->node), opened->line, w->lines, opened->box);
    w->boxes++;
}

static void leave(Walker *w, const Open *opened) {
    int kind = opened->kind;
    if (opened->closing) add_words(w, (Text){&opened->closing, 1});
    if (kind == VERBATIM && w->verbatim == 1) end_verbatim(w);
    else if (kind == BLOCK || kind == VERBATIM) end_line(w);
    else if (kind == LINK) w->links--;
    if (kind == LINK && !w->marker) add_link(w, opened);
    w->gap |= kind == STRUCK, w->verbatim -= kind == VERBATIM, w->after_link = kind == LINK;
    if (w->marker && !w->verbatim) mark_exit(w->marker, PLACE(w), kind == BLOCK || kind == VERBATIM, w->length > opened->offset);
    if (w->marker) return;
    ADD_NUMBERS(w, PLACES, (uintptr_t)opened->node, opened->line, w->lines + !on_new_line(w));
    if (w->lines > opened->line && opened->on_new_line && on_new_line(w)) add_box(w, opened);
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
        if (type != ELEMENT_NODE || !enter(w, node)) node = lexbor.next(node);
        else node = w->stack[w->depth - 1].is_whole ? NULL : lexbor.child(node);
    }
}

static PyObject *layout_of(void *walker) {
    Walker *w = walker;
    for (int i = 0; i < RESULTS; i++) w->failed |= w->results[i].failed;
    if (w->failed) return PyErr_Occurred() ? NULL : PyErr_NoMemory();
    const int64_t (*edges)[2] = (void *)w->results[LINES].start;
    PyObject *lines = PyList_New(w->lines), *packed = PyTuple_New(LINES), *item;
    for (Py_ssize_t i = 0; lines && i < w->lines; i++)
        if ((item = PyUnicode_DecodeUTF8(w->text + edges[i][0], edges[i][1] - edges[i][0], "replace"))) PyList_SET_ITEM(lines, i, item);
        else Py_CLEAR(lines);
    for (int i = 0; packed && i < LINES; i++)
        if ((item = PyBytes_FromStringAndSize(w->results[i].start, w->results[i].length))) PyTuple_SET_ITEM(packed, i, item);
        else Py_CLEAR(packed);
    return Py_BuildValue("NN", lines, packed);
}

static void drop_walker(void *walker) {
    Walker *w = walker;
    for (int i = 0; i < RESULTS; i++) PyMem_RawFree(w->results[i].start);
    PyMem_RawFree(w->text), PyMem_RawFree(w->stack);
}

static int has_rules(void) {
    if (!permalink_signs) PyErr_SetString(PyExc_RuntimeError, "call set_text_rules() first");
    return permalink_signs && is_bound();
}

/* Takes the address of an element, or for the job that of a document. The caller keeps its parser alive. */
static int take_layout(void *walker, PyObject *arguments) {
    Walker *w = walker;
    return PyArg_ParseTuple(arguments, "KppO", &w->top, &w->noscript, &w->pictures, &w->spell) && has_rules();
}

static int lay_out_document(void *walker, PyThreadState *released) {
    Walker *w = walker;
    void *body = lexbor.body((void *)(uintptr_t)w->top);
    w->released = released;
    if (body) walk_body(w, body);
    return !w->failed;
}

const Job LAYOUT_JOB = {"lay out", sizeof(Walker), take_layout, lay_out_document, layout_of, drop_walker};

METHOD(lay_out) {
    Walker w = {0};
    if (!take_layout(&w, args)) return NULL;
    walk_body(&w, (void *)(uintptr_t)w.top);
    PyObject *layout = layout_of(&w);
    return drop_walker(&w), layout;
}

METHOD(mark) {
    Marker marker = {0};
    Walker w = {.marker = &marker, .pictures = 1};
    if (!PyArg_ParseTuple(args, "KpOO!y#", &w.top, &w.noscript, &w.spell, &PyTuple_Type, &marker.rules, BYTES(marker.kept)) || !has_rules())
        return NULL;
    walk_body(&w, (void *)(uintptr_t)w.top);
    drop_walker(&w);
    if (w.failed && !PyErr_Occurred()) PyErr_NoMemory();
    return Py_BuildValue("Nn", finish_marks(&marker), (Py_ssize_t)marker.taken);
}

/* Takes the kind of each tag, and three tuples of bytes. */
METHOD(set_text_rules) {
    const char *table;
    Py_ssize_t length;
    PyObject *words[3], **kept[] = {&permalink_signs, &line_number_classes, &word_image_classes};
    PyTypeObject *tuple = &PyTuple_Type;
    if (!PyArg_ParseTuple(args, "y#O!O!O!", &table, &length, tuple, words, tuple, words + 1, tuple, words + 2)) return NULL;
    if (length > KNOWN_TAGS) return PyErr_Format(PyExc_ValueError, "too many tags");
    memcpy(kinds, table, length);
    for (int i = 0; i < 3; i++) Py_XSETREF(*kept[i], Py_NewRef(words[i]));
    Py_RETURN_NONE;
}
