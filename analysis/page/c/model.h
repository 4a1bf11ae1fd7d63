/* What the twins of analysis/content/model share. The names and columns are those of measures.py and lexicon.py. */
#include "native.h"

enum { SIZE, WORDS, LINKED, STOPS, COMMAS, DIGITS, CAPITALS, ENDING, WORDING, INLINE_WEIGHT, TIMING, IS_TEXT, ORIGINAL, LINE_COLUMNS };
enum { START, END, PARENT, SIGNS, WEIGHT, KIND, PLACE, SIGNS_ABOVE, DEPTH, TOTAL, LOWEST, HIGHEST, PART_COLUMNS };
enum { PICTURE, CONTROL, HEADING, PARAGRAPH, ITEM, TABLE, CODE, QUOTE, BOLD, FIGURE, FORM, MAIN, ARTICLE, MENU, HEADER,
       FOOTER, SIDE, COMMENT, RELATED, BYLINE, OVERLAY, PROMOTION, REVIEW, SHOP, SIGN_COUNT }; /* their bits */
enum { PLACES = 2048, SENTENCE = 10 };

typedef int32_t Line[LINE_COLUMNS], Part[PART_COLUMNS];

/* features.Evidence, with the arrays of its Measures. */
typedef struct {
    const Line *lines;
    const Part *parts;
    const char *repeated; /* or NULL */
    Py_ssize_t count, part_count, headline; /* which is -1 if there is none */
    int is_article;
    double *words, *link_share, *plain, *prose;
    double *arrays, *unused;
} Evidence;

/* Reads the tuple of Evidence.packed, as an "O&" converter. */
Py_LOCAL_SYMBOL int read_evidence(PyObject *packed, Evidence *e);
/* Makes room for the arrays, to be freed with PyMem_RawFree(e->arrays), and fills the first four. Needs no GIL. */
Py_LOCAL_SYMBOL int make_arrays(Evidence *e, int more);

/* An array with room for a value for each part, which is more than there are lines. */
static inline double *new_array(Evidence *e) { return (e->unused += e->part_count) - e->part_count; }

#define EACH_LINE for (Py_ssize_t i = 0; i < e->count; i++)
#define EACH_PART for (Py_ssize_t i = 0; i < e->part_count; i++)
#define BY_LINE(name, value) double *name = new_array(e); EACH_LINE name[i] = (value)
/* The sum of the value before each line, and last the sum of all. */
#define RUNNING(name, value) double *name = new_array(e); name[0] = 0; EACH_LINE name[i + 1] = name[i] + (value)
#define SUM(running, part) (running[e->parts[part][END]] - running[e->parts[part][START]])

/* forest.py. A tree's root is node 1. */
enum { LEVELS = 6, LEAVES = 1 << LEVELS, ABREAST = 8, WIDEST = 320 };
typedef struct { uint16_t columns[LEAVES]; float thresholds[LEAVES], leaves[LEAVES]; } Tree;
typedef float Row[WIDEST];
Py_LOCAL_SYMBOL void add_trees(const Tree *trees, Py_ssize_t count, Row rows[ABREAST], float sums[ABREAST]);
