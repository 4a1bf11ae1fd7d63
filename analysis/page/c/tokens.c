/* structure.packed_tokens, without the GIL: in words, what page_walk.c makes bits of. */
#include "elements.h"
#include "structure.h"

typedef struct { Text tag, value; char mark; } Name; /* `tag.value` or `tag#value`; without a mark, the bare tag */
enum { RECENT = 2048 };
typedef struct {
    unsigned long long document;
    Growing tokens, ancestors;
    uint32_t recent[RECENT]; /* by hash, where a token begins. Most repeat, and need not be handed over again */
} Tokens;

static void write_tag(Growing *out, Text tag) {
    int is_ascii = 1;
    for (size_t i = 0; i < tag.length; i++) is_ascii &= !(tag.start[i] & 0x80);
    char *to = room_in(out, tag.length);
    for (size_t i = 0; to && i < tag.length; i++, out->length++) to[i] = is_ascii ? Py_TOLOWER(tag.start[i]) : tag.start[i];
}

static void drop_if_known(Tokens *t, size_t start) {
    uint32_t hash = 0, *known;
    for (size_t at = start; at < t->tokens.length; at++) hash = hash * 31 + t->tokens.start[at];
    known = t->recent + hash % RECENT;
    if (*known < start && !strcmp(t->tokens.start + *known, t->tokens.start + start)) t->tokens.length = start;
    else *known = start;
}

static void write_token(Tokens *t, int part, Name name, const Text *child) {
    Growing *out = &t->tokens;
    size_t start = out->length;
    extend(out, &(char){'0' + part}, 1), write_tag(out, name.tag);
    if (name.mark) extend(out, &name.mark, 1);
    char *to = name.mark ? room_in(out, name.value.length) : NULL;
    for (const char *at = name.value.start, *end = at + name.value.length, *serial; to && at < end; out->length++)
        serial = end_of_serial(at, end), *to++ = serial > at ? '0' : *at, at = Py_MAX(serial, at + 1);
    if (child) extend(out, ">", 1), write_tag(out, *child);
    extend(out, "", 1);
    if (!out->failed) drop_if_known(t, start);
}

static Name visit(Tokens *t, void *element, const Name *parent) {
    Text tag = tag_of(element), classes = attribute_of(element, "class"), id;
    const Rule *rule = rule_of(tag);
    int lesser = rule->level == LAYOUT ? BLOCK : TEXT, first = rule->is_root ? ROOT : rule->level, names = 0;
    Name own = {tag, {"", 0}};
    for (size_t at = 0, end; at < classes.length; at = end + 1) {
        for (end = at; end < classes.length && !is_space(classes.start[end]);) end++;
        if (end == at) continue;
        Name name = {tag, {classes.start + at, end - at}, '.'};
        write_token(t, names == 0 ? first : names == 1 ? lesser : TEXT, name, NULL);
        if (!names++) own = name;
    }
    if (!names && rule->named_by_id && (id = attribute_of(element, "id")).length) write_token(t, first, own = (Name){tag, id, '#'}, NULL);
    if (parent) write_token(t, rule->level == LAYOUT ? LAYOUT : TEXT, (Name){parent->tag, {"", 0}}, &tag);
    if (parent && parent->mark) write_token(t, lesser, *parent, &tag);
    if (rule->is_root) own.mark = 0;
    return own;
}

/* Takes the address of a document, whose parser the caller keeps alive. */
static int take_tokens(void *state, PyObject *arguments) { return PyArg_ParseTuple(arguments, "K", &((Tokens *)state)->document); }

static int list_tokens(void *state, PyThreadState *released) {
    Tokens *t = state;
    void *document = (void *)(uintptr_t)t->document;
    size_t depth = 0;
    for (void *node = document; node; node = node_after(node, document, &depth)) {
        if (lexbor.type(node) != ELEMENT_NODE) continue;
        Name *ancestors = room_in(&t->ancestors, (depth + 1) * sizeof(Name));
        if (!ancestors) return t->tokens.failed = 1, 0;
        ancestors[depth] = visit(t, node, depth > 1 ? ancestors + depth - 1 : NULL);
    }
    return 1;
}

static PyObject *give_tokens(void *state) { return tuple_of_runs(&((Tokens *)state)->tokens, 1, 0); }
static void drop_tokens(void *state) { PyMem_RawFree(((Tokens *)state)->tokens.start), PyMem_RawFree(((Tokens *)state)->ancestors.start); }

const Job TOKENS_JOB = {"list tokens", sizeof(Tokens), take_tokens, list_tokens, give_tokens, drop_tokens};
