/* page_walk.py for a batch of pages, without the GIL. */
#include "structure.h"
#include <time.h>

enum { WHOLE, TOO_DEEP, TOO_MANY, TOO_SLOW, FAILED };
static const char *const excesses[] = {"", "too_deeply_nested", "too_many_elements", "too_slow_to_parse"};
enum { WITHOUT_EVENTS = 1, RULE_SLOTS = 1024, NAMED_SLOTS = 256, CHUNK_BYTES = 2048 };
static const double FIRST_CHECK_SECONDS = 0.05, PARSE_SECONDS = 5;

typedef struct { char *start; size_t length, capacity; int failed; } Buffer;

static Rule rules[RULE_SLOTS], other_tags;
static uint32_t crc_table[256];
static int part_starts[PARTS + 1];

typedef struct { uint32_t tag, name; int named; } Ancestor; /* the CRCs of "tag>" and "tag.class>" */

typedef struct { uint32_t tag, first_name; int names; Text classes; } Named; /* most elements repeat another's classes */

typedef struct {
    Text html;
    size_t max_nesting, max_elements;
    int verdict;
    uint32_t *counts;
    unsigned char *structure;
    Buffer hrefs, notes; /* NUL after each string: the parser leaves none inside them */
    Buffer ancestors, seen; /* seen: a hash table of offsets into hrefs, plus one */
    size_t distinct;
    Named *named;
} Page;

static uint32_t crc_byte(uint32_t crc, char byte) { return crc_table[(crc ^ (unsigned char)byte) & 255] ^ (crc >> 8); }

static uint32_t crc_text(uint32_t crc, Text text) {
    for (size_t i = 0; i < text.length; i++) crc = crc_byte(crc, text.start[i]);
    return crc;
}

static char lower(char c) { return c >= 'A' && c <= 'Z' ? c + 32 : c; }

static uint32_t crc_tag(uint32_t crc, Text tag) {
    for (size_t i = 0; i < tag.length; i++) crc = crc_byte(crc, lower(tag.start[i]));
    return crc;
}

/* Each serial number becomes a 0. */
static uint32_t crc_folded(uint32_t crc, const char *at, const char *end) {
    int may_fold = 0, hex_run = 0; /* few names do, and this look ahead has no branch to mispredict */
    for (const char *c = at; c < end; c++) {
        hex_run = (hex_run + 1) * ((unsigned)(*c - 'a') < 6);
        may_fold |= ((unsigned)(*c - '0') < 10) | (hex_run == 8);
    }
    if (!may_fold) return crc_text(crc, (Text){at, end - at});
    while (at < end) {
        const char *run = end_of_serial(at, end);
        crc = crc_byte(crc, run > at ? '0' : *at);
        at = run > at ? run : at + 1;
    }
    return crc;
}

static void set_bit(Page *page, int part, uint32_t crc) {
    uint64_t width = part_starts[part + 1] - part_starts[part];
    size_t bit = part_starts[part] + (size_t)((uint32_t)(~crc * 0x9E3779B1u) * width >> 32);
    page->structure[bit >> 3] |= 1 << (bit & 7);
}

static int reserve(Buffer *buffer, size_t capacity) {
    if (capacity > buffer->capacity) {
        char *grown = PyMem_RawRealloc(buffer->start, 2 * capacity + 1024);
        if (!grown) return !(buffer->failed = 1);
        buffer->start = grown, buffer->capacity = 2 * capacity + 1024;
    }
    return 1;
}

static void append(Buffer *buffer, Text text) {
    if (!reserve(buffer, buffer->length + text.length + 1)) return;
    if (text.length) memcpy(buffer->start + buffer->length, text.start, text.length);
    buffer->length += text.length;
    buffer->start[buffer->length++] = 0;
}

static size_t hash_of(Text text) {
    uint64_t hash = text.length, word;
    size_t at = 0;
    for (; at + 8 <= text.length; at += 8) {
        memcpy(&word, text.start + at, 8);
        hash = (hash ^ word) * 0x9E3779B97F4A7C15u, hash ^= hash >> 32;
    }
    return crc_text(hash, (Text){text.start + at, text.length - at});
}

static size_t *slot_of(Page *page, Text href) {
    size_t *slots = (size_t *)page->seen.start, mask = page->seen.length - 1, at = hash_of(href) & mask;
    while (slots[at] && !equals(href, page->hrefs.start + slots[at] - 1)) at = (at + 1) & mask;
    return slots + at;
}

static void add_href(Page *page, Text href) {
    const char *fragment = href.length ? memchr(href.start, '#', href.length) : NULL;
    if (fragment) href.length = fragment - href.start;
    if (!href.length || page->hrefs.failed) return;
    if (2 * page->distinct >= page->seen.length) {
        size_t slots = page->seen.length ? 4 * page->seen.length : 256;
        if (!reserve(&page->seen, slots * sizeof(size_t))) return;
        memset(page->seen.start, 0, (page->seen.length = slots) * sizeof(size_t));
        for (size_t at = 0; at < page->hrefs.length;) {
            Text known = {page->hrefs.start + at, strlen(page->hrefs.start + at)};
            *slot_of(page, known) = at + 1;
            at += known.length + 1;
        }
    }
    size_t *slot = slot_of(page, href);
    if (!*slot) *slot = page->hrefs.length + 1, page->distinct++, append(&page->hrefs, href);
}

static Rule *rule_slot(Text tag, uint32_t crc) {
    for (size_t at = crc;; at++) {
        Rule *rule = rules + at % RULE_SLOTS;
        if (!rule->tag[0] || equals(tag, rule->tag)) return rule;
    }
}

const Rule *rule_of(Text tag) {
    const Rule *rule = rule_slot(tag, crc_tag(~0u, tag));
    return rule->tag[0] ? rule : &other_tags;
}

/* As structure._tokens_of. */
static Ancestor add_tokens(Page *page, const Rule *rule, Text tag, uint32_t crc, Text classes, Text id, const Ancestor *parent) {
    int lesser = rule->level == LAYOUT ? BLOCK : TEXT, first = rule->is_root ? ROOT : rule->level, names = 0;
    uint32_t first_name = 0;
    Named *known = classes.length ? page->named + (hash_of(classes) ^ crc) % NAMED_SLOTS : NULL;
    if (known && known->tag == crc && same(known->classes, classes)) names = known->names, first_name = known->first_name;
    else if (known) {
        for (size_t at = 0, end; at < classes.length; at = end + 1) {
            for (end = at; end < classes.length && !is_space(classes.start[end]);) end++;
            if (end == at) continue;
            uint32_t name = crc_folded(crc_byte(crc, '.'), classes.start + at, classes.start + end);
            set_bit(page, names == 0 ? first : names == 1 ? lesser : TEXT, name);
            if (!names++) first_name = name;
        }
        *known = (Named){crc, first_name, names, classes};
    }
    if (!names && rule->named_by_id && id.length)
        names++, set_bit(page, first, first_name = crc_folded(crc_byte(crc, '#'), id.start, id.start + id.length));
    if (parent) set_bit(page, rule->level == LAYOUT ? LAYOUT : TEXT, crc_tag(parent->tag, tag));
    if (parent && parent->named) set_bit(page, lesser, crc_tag(parent->name, tag));
    return (Ancestor){crc_byte(crc, '>'), crc_byte(first_name, '>'), names && !rule->is_root};
}

static Ancestor visit(Page *page, void *element, const Ancestor *parent) {
    Text tag = {0}, classes = {0}, id = {0}, link = {0}, svg_link = {0}, noted[3] = {{0}};
    tag.start = lexbor.tag(element, &tag.length);
    uint32_t crc = crc_tag(~0u, tag);
    const Rule *rule = rule_slot(tag, crc);
    if (!rule->tag[0]) rule = &other_tags;
    for (void *attribute = lexbor.first_attribute(element); attribute; attribute = lexbor.next_attribute(attribute)) {
        Text name = {0}, value = {0};
        name.start = lexbor.name(attribute, &name.length);
        if (!(value.start = lexbor.value(attribute, &value.length))) continue;
        if (equals(name, "class")) classes = value;
        else if (equals(name, "id")) id = value;
        else if (equals(name, "xlink:href")) svg_link = value;
        else if (rule->link[0] && equals(name, rule->link)) link = value;
        else for (int i = 0; i < 3 && rule->noted[i][0]; i++) if (equals(name, rule->noted[i])) noted[i] = value;
    }
    page->counts[rule->column]++;
    if (rule->link[0]) add_href(page, link.length ? link : svg_link);
    if (noted[0].length) {
        append(&page->notes, tag);
        for (int i = 0; i < 3; i++) append(&page->notes, noted[i]);
    }
    return add_tokens(page, rule, tag, crc, classes, id, parent);
}

/* Without `gathering`, only looks whether a limit is broken. */
static int walk_nodes(Page *page, void *document, int gathering) {
    size_t depth = 0, elements = 0;
    for (void *node = lexbor.child(document), *next; node; node = next) {
        if (lexbor.type(node) == ELEMENT_NODE) {
            if (depth >= page->max_nesting) return TOO_DEEP;
            if (++elements > page->max_elements) return TOO_MANY;
            if (!reserve(&page->ancestors, (depth + 1) * sizeof(Ancestor))) return FAILED;
            Ancestor *ancestors = (Ancestor *)page->ancestors.start;
            if (gathering) ancestors[depth] = visit(page, node, depth ? ancestors + depth - 1 : NULL);
            if ((next = lexbor.child(node))) { depth++; continue; }
        }
        while (!(next = lexbor.next(node)) && depth) node = lexbor.parent(node), depth--;
    }
    return page->hrefs.failed || page->notes.failed || page->seen.failed ? FAILED : WHOLE;
}

static double seconds(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

/* Some markup takes quadratic time or memory to parse, so a slow parse is checked as it goes. Only the
 * thread's own CPU time can refuse a page, never a busy or sleeping machine. */
static int parse(Page *page, void *document) {
    double next_check = seconds(CLOCK_MONOTONIC) + FIRST_CHECK_SECONDS, deadline = 0;
    lexbor.set_options(document, WITHOUT_EVENTS);
    if (lexbor.begin(document)) return FAILED;
    for (size_t at = 0; at < page->html.length; at += CHUNK_BYTES) {
        size_t left = page->html.length - at;
        if (lexbor.feed(document, page->html.start + at, left < CHUNK_BYTES ? left : CHUNK_BYTES)) return FAILED;
        if (seconds(CLOCK_MONOTONIC) < next_check) continue;
        int verdict = walk_nodes(page, document, 0);
        if (verdict != WHOLE) return verdict;
        if (!deadline) deadline = seconds(CLOCK_THREAD_CPUTIME_ID) + PARSE_SECONDS;
        if (seconds(CLOCK_THREAD_CPUTIME_ID) > deadline) return TOO_SLOW;
        next_check = seconds(CLOCK_MONOTONIC) + FIRST_CHECK_SECONDS;
    }
    return lexbor.end(document) ? FAILED : WHOLE;
}

static size_t count_bytes(void) { return (other_tags.column + 1) * sizeof(uint32_t); }

static void gather(Page *page, void *document) {
    Named named[NAMED_SLOTS] = {{0}};
    page->named = named;
    page->counts = PyMem_RawCalloc(1, count_bytes());
    page->structure = PyMem_RawCalloc(1, part_starts[PARTS] / 8);
    page->verdict = page->counts && page->structure ? walk_nodes(page, document, 1) : FAILED;
    page->named = NULL;
    PyMem_RawFree(page->ancestors.start), PyMem_RawFree(page->seen.start);
}

static void parse_and_gather(Page *page) {
    void *document = lexbor.create();
    page->verdict = document ? parse(page, document) : FAILED;
    if (page->verdict == WHOLE) gather(page, document);
    if (document) lexbor.destroy(document);
}

static void release(Page *page) {
    PyMem_RawFree(page->counts), PyMem_RawFree(page->structure);
    PyMem_RawFree(page->hrefs.start), PyMem_RawFree(page->notes.start);
}

/* The four parts of a Walk, or the word of an Excess. */
static PyObject *result_of(Page *page) {
    if (page->verdict == FAILED) return PyErr_Format(PyExc_RuntimeError, "the HTML parser failed, or ran out of memory");
    if (page->verdict != WHOLE) return PyUnicode_FromString(excesses[page->verdict]);
    return Py_BuildValue(
        "y#y#y#y#", page->counts, (Py_ssize_t)count_bytes(), page->structure, (Py_ssize_t)part_starts[PARTS] / 8,
        page->hrefs.length ? page->hrefs.start : "", (Py_ssize_t)page->hrefs.length,
        page->notes.length ? page->notes.start : "", (Py_ssize_t)page->notes.length);
}

/* Takes the address of an <html> element, whose parser the caller keeps alive. */
METHOD(walk_tree) {
    unsigned long long root;
    if (!PyArg_ParseTuple(args, "K", &root) || !is_bound()) return NULL;
    Page page = {.max_nesting = SIZE_MAX, .max_elements = SIZE_MAX};
    Py_BEGIN_ALLOW_THREADS
    gather(&page, lexbor.parent((void *)(uintptr_t)root));
    Py_END_ALLOW_THREADS
    PyObject *result = result_of(&page);
    release(&page);
    return result;
}

METHOD(walk_pages) {
    PyObject *bodies, *results = NULL;
    Py_ssize_t max_nesting, max_elements, count, length, i;
    if (!PyArg_ParseTuple(args, "O!nn", &PyTuple_Type, &bodies, &max_nesting, &max_elements) || !is_bound()) return NULL;
    Page *pages = PyMem_RawCalloc((count = PyTuple_Size(bodies)) + 1, sizeof(Page));
    if (!pages) return PyErr_NoMemory();
    for (i = 0; i < count; i++) {
        char *start;
        if (PyBytes_AsStringAndSize(PyTuple_GetItem(bodies, i), &start, &length)) goto done;
        pages[i] = (Page){.html = {start, length}, .max_nesting = max_nesting, .max_elements = max_elements};
    }
    Py_BEGIN_ALLOW_THREADS
    for (i = 0; i < count; i++) parse_and_gather(pages + i);
    Py_END_ALLOW_THREADS
    results = PyList_New(count);
    for (i = 0; results && i < count; i++) {
        PyObject *result = result_of(pages + i);
        if (!result || PyList_SetItem(results, i, result)) Py_CLEAR(results);
    }
done:
    for (i = 0; i < count; i++) release(pages + i);
    PyMem_RawFree(pages);
    return results;
}

METHOD(set_tag_rules) {
    const char *names[5];
    PyObject *tags;
    int *starts = part_starts;
    if (!PyArg_ParseTuple(args, "(iiiii)iO!", starts, starts + 1, starts + 2, starts + 3,
                          starts + 4, &other_tags.column, &PyTuple_Type, &tags)) return NULL;
    if (PyTuple_Size(tags) >= RULE_SLOTS) return PyErr_Format(PyExc_ValueError, "too many tags");
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte;
        for (int bit = 0; bit < 8; bit++) crc = crc & 1 ? 0xEDB88320u ^ (crc >> 1) : crc >> 1;
        crc_table[byte] = crc;
    }
    other_tags.level = LAYOUT;
    for (Py_ssize_t i = 0; i < PyTuple_Size(tags); i++) {
        Rule rule = {0};
        if (!PyArg_ParseTuple(PyTuple_GetItem(tags, i), "ss(sss)iipp", names, names + 1, names + 2, names + 3, names + 4,
                              &rule.column, &rule.level, &rule.named_by_id, &rule.is_root)) return NULL;
        char *fields[] = {rule.tag, rule.link, rule.noted[0], rule.noted[1], rule.noted[2]};
        for (int field = 0; field < 5; field++) strncpy(fields[field], names[field], NAME_BYTES - 1);
        Text tag = {rule.tag, strlen(rule.tag)};
        *rule_slot(tag, crc_tag(~0u, tag)) = rule;
    }
    Py_RETURN_NONE;
}
