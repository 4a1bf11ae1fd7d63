/* analysis/content/model/choice.py, function for function. */
#include "model.h"

enum {
    FURNITURE = 1 << CONTROL | 1 << FORM | 1 << MENU | 1 << HEADER | 1 << FOOTER | 1 << SIDE | 1 << RELATED | 1 << BYLINE
              | 1 << OVERLAY | 1 << PROMOTION,
    REMARKS = 1 << COMMENT | 1 << REVIEW,
    FLOW = 1 << HEADING | 1 << PARAGRAPH | 1 << ITEM | 1 << TABLE | 1 << CODE | 1 << QUOTE,
    ARRAYS = 6,
};
#define ABOVE(part) e->parts[part][SIGNS_ABOVE]

static double *doubt_menus(Evidence *e, const double *chances, const double *words) {
    RUNNING(linked, e->words[i] * e->link_share[i]);
    BY_LINE(doubted, chances[i]);
    EACH_PART {
        Py_ssize_t start = e->parts[i][START], end = e->parts[i][END];
        if (e->parts[i][SIGNS] & 1 << MENU && 2 * SUM(linked, i) > SUM(words, i) && !(start <= e->headline && e->headline < end))
            for (; start < end; start++) doubted[start] = 0.25 * chances[start];
    }
    return doubted;
}

static void keep_likeliest(Evidence *e, const double *chances, char *kept) {
    double all = 1e-6, least = 0, next;
    EACH_LINE all += chances[i] * e->words[i];
    for (;; least = next) {
        double expected = 0, taken = 0;
        EACH_LINE if (chances[i] >= least) expected += chances[i] * e->words[i], taken += e->words[i];
        if (!((next = expected / (taken + all)) > least)) break;
    }
    EACH_LINE kept[i] = chances[i] >= least && e->words[i] > 0;
}

static void keep_rest_of_passages(Evidence *e, const double *words, char *kept) {
    RUNNING(kept_words, kept[i] * e->words[i]);
    Py_ssize_t first = e->count, last = -1;
    EACH_LINE if (kept[i]) first = Py_MIN(first, i), last = i;
#define IS_MOSTLY_KEPT(part) (SUM(kept_words, part) > 0.7 * SUM(words, part))
    for (Py_ssize_t i = first; i < e->count; i++) {
        if (kept[i] || !(ABOVE(i) & FLOW) || e->link_share[i] >= 0.5) continue;
        Py_ssize_t holder = e->parts[i][PARENT];
        for (int n = 0; n < 2 && !IS_MOSTLY_KEPT(holder); n++) holder = e->parts[holder][PARENT];
        int32_t own = ABOVE(i) & ~ABOVE(holder);
        kept[i] = IS_MOSTLY_KEPT(holder) && !(own & (FURNITURE | REMARKS | 1 << FIGURE)) && (i < last || own & (1 << CODE | 1 << TABLE));
    }
}

static void mend_edges(Evidence *e, char *kept) {
    Py_ssize_t last = 0, first = 0;
    EACH_LINE if (kept[i] && !(e->repeated[i] && !e->prose[i] && !(ABOVE(i) & FLOW))) last = i;
    memset(kept + last + 1, 0, e->count - last - 1);
    while (first < e->count && !kept[first]) first++;
    if (e->headline < 0 && first < e->count && first--)
        kept[first] = !(e->repeated[first] || e->link_share[first] || ABOVE(first) & FURNITURE);
}

static void keep_pictures(Evidence *e, const double *words, char *kept) {
    RUNNING(kept_words, kept[i] * e->words[i]);
    EACH_LINE if (!e->lines[i][IS_TEXT]) {
        Py_ssize_t holder = e->parts[i][PARENT];
        for (int n = 0; n < 2 && (ABOVE(holder) & 1 << FIGURE || !SUM(words, holder)); n++) holder = e->parts[holder][PARENT];
        kept[i] = SUM(kept_words, holder) > 0.5 * SUM(words, holder) && !(ABOVE(i) & ~ABOVE(holder) & FURNITURE);
    }
}

static void choose(Evidence *e, const double *chances, char *kept) {
    RUNNING(words, e->words[i]);
    keep_likeliest(e, doubt_menus(e, chances, words), kept);
    keep_rest_of_passages(e, words, kept);
    if (e->repeated) mend_edges(e, kept);
    keep_pictures(e, words, kept);
}

METHOD(choose_lines) {
    Evidence e;
    Py_buffer chances;
    PyObject *kept = NULL;
    if (!PyArg_ParseTuple(args, "O&y*", read_evidence, &e, &chances)) return NULL;
    if (chances.len != e.count * (Py_ssize_t)sizeof(double)) PyErr_Format(PyExc_ValueError, "the sizes disagree");
    else if (!make_arrays(&e, ARRAYS)) PyErr_NoMemory();
    else if ((kept = PyByteArray_FromStringAndSize(NULL, e.count))) choose(&e, chances.buf, PyByteArray_AS_STRING(kept));
    PyMem_RawFree(e.arrays), PyBuffer_Release(&chances);
    return kept;
}
