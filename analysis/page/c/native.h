/* What the files of the analysis.page._native extension share. Each has a Python twin that tests hold it to.
 *
 * The parser is the lexbor inside selectolax. Only the accessor functions that lexbor exports for bindings are
 * called, found by name at load, so this needs none of its headers and knows none of its structs.
 */
#pragma once
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stdint.h>
#include <string.h>

/* Our name, lexbor's name, the result and the parameters. */
#define LEXBOR_FUNCTIONS(F) \
    F(create, lxb_html_document_create, void *, (void)) \
    F(destroy, lxb_html_document_destroy, void *, (void *)) \
    F(set_options, lxb_html_document_dom_opt_set_noi, void, (void *, uint32_t)) \
    F(parse, lxb_html_document_parse, unsigned, (void *, const char *, size_t)) \
    F(body, lxb_html_document_body_element_noi, void *, (void *)) \
    F(begin, lxb_html_document_parse_chunk_begin, unsigned, (void *)) \
    F(feed, lxb_html_document_parse_chunk, unsigned, (void *, const char *, size_t)) \
    F(end, lxb_html_document_parse_chunk_end, unsigned, (void *)) \
    F(child, lxb_dom_node_first_child_noi, void *, (void *)) \
    F(next, lxb_dom_node_next_noi, void *, (void *)) \
    F(parent, lxb_dom_node_parent_noi, void *, (void *)) \
    F(type, lxb_dom_node_type_noi, int, (void *)) \
    F(tag_id, lxb_dom_node_tag_id_noi, uintptr_t, (void *)) \
    F(text, lxb_dom_node_text_content, const char *, (void *, size_t *)) \
    F(tag, lxb_dom_element_qualified_name, const char *, (void *, size_t *)) \
    F(first_attribute, lxb_dom_element_first_attribute_noi, void *, (void *)) \
    F(next_attribute, lxb_dom_element_next_attribute_noi, void *, (void *)) \
    F(name, lxb_dom_attr_qualified_name, const char *, (void *, size_t *)) \
    F(value, lxb_dom_attr_value_noi, const char *, (void *, size_t *))

#define AS_FIELD(ours, theirs, result, parameters) result(*ours) parameters;
typedef struct { LEXBOR_FUNCTIONS(AS_FIELD) } Lexbor;
extern Py_LOCAL_SYMBOL Lexbor lexbor;

enum { ELEMENT_NODE = 1, TEXT_NODE = 3 };

typedef struct { const char *start; size_t length; } Text; /* an absent attribute has no start */

static inline int is_space(char c) { return c == ' ' || c == '\t' || c == '\n' || c == '\f' || c == '\r'; }

static inline int same(Text one, Text other) {
    return one.length == other.length && (!one.length || (*one.start == *other.start && !memcmp(one.start, other.start, one.length)));
}

static inline int equals(Text text, const char *word) { return same(text, (Text){word, strlen(word)}); }

/* Sets an exception if lexbor's functions have not been found yet. */
Py_LOCAL_SYMBOL int is_bound(void);

#define BYTES(text) &(text).start, (Py_ssize_t *)&(text).length /* for "y#" */

/* Work for `run_jobs`, on a state that begins as zeros. Only `work` runs without the GIL. */
typedef struct {
    const char *name;
    size_t size;
    int (*take)(void *state, PyObject *arguments); /* if it fails, it has set an exception and holds nothing */
    int (*work)(void *state, PyThreadState *released); /* if it fails, no later job is done */
    PyObject *(*give)(void *state); /* NULL without an exception means that memory ran out */
    void (*drop)(void *state); /* frees what the state holds, if anything */
} Job;
extern Py_LOCAL_SYMBOL const Job PARSE_JOB, LAYOUT_JOB, MARKUP_JOB, LABELS_JOB, TOKENS_JOB, MEASURE_JOB, CHANCES_JOB;

#define METHOD(name) Py_LOCAL_SYMBOL PyObject *name(PyObject *module, PyObject *args)
METHOD(number);
METHOD(chunk_lists);
METHOD(invert);
METHOD(set_tag_rules);
METHOD(walk_pages);
METHOD(walk_tree);
METHOD(run_jobs);
METHOD(set_text_rules);
METHOD(lay_out);
METHOD(mark);
METHOD(is_utf8);
METHOD(least_shingles);
METHOD(resolve_plain);
METHOD(plain_anchors);
METHOD(tabulate);
METHOD(choose_lines);
METHOD(find_headings);
METHOD(find_sections);
