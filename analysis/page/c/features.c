/* analysis/content/model/features.py and `Model.chances`, without the GIL. */
#include "model.h"
#include <math.h>

enum { PASSAGE = 60, AROUND = 8, LEADERS = 4, PART_FEATURES = 16, SITE_PART_FEATURES = 5, PAGE_FEATURES = 9 };
enum { ALONE = 220, WITH_SITE = ALONE + 58, ARRAYS = 72 };

typedef struct { Py_ssize_t part; const double *running; double *steps, *share; } Landmark;

typedef struct { /* all that the rows are made from */
    Evidence *e;
    double *places, *part_words, *part_lines, *copies, *last_heading, *direct_prose, *prose, *linked;
    double *prose_by_place, *plain_by_place, *words_by_place, all_prose;
    double *is_own, *own, *own_lines, *own_by_place, *text_by_place, *back, *ahead;
    Py_ssize_t place_count;
    Landmark heart, headline, own_heart;
    float (*by_part)[PART_FEATURES], (*site_by_part)[SITE_PART_FEATURES], by_page[PAGE_FEATURES];
} Features;

static int has(int32_t signs, int sign) { return signs >> sign & 1; }

/* For each line, the sum over all the lines of its group. */
static double *by_group(Evidence *e, const double *groups, Py_ssize_t group_count, const double *values) {
    double *sums = memset(new_array(e), 0, group_count * sizeof(double));
    EACH_LINE sums[(Py_ssize_t)groups[i]] += values[i];
    BY_LINE(found, sums[(Py_ssize_t)groups[i]]);
    return found;
}

static double *by_place(Features *f, const double *values) { return by_group(f->e, f->places, f->place_count, values); }

static Py_ssize_t highest(Evidence *e, const double *values) {
    Py_ssize_t best = 0;
    EACH_PART if (values[i] > values[best]) best = i;
    return best;
}

static Landmark landmark(Features *f, Py_ssize_t part, const double *running) {
    Evidence *e = f->e;
    Landmark found = {part, running, new_array(e), new_array(e)};
    if (part < 0) return found;
    Py_ssize_t start = e->parts[part][START], end = start;
    for (int steps = 0; start > 0 || end < e->count; steps++, part = e->parts[part][PARENT]) {
        double share = f->part_words[part] / f->part_words[e->count];
        for (; start > e->parts[part][START]; start--) found.steps[start - 1] = steps, found.share[start - 1] = share;
        for (; end < e->parts[part][END]; end++) found.steps[end] = steps, found.share[end] = share;
    }
    return found;
}

static void describe_parts(Features *f, const int32_t *place_sizes) {
    Evidence *e = f->e;
    const Line *lines = e->lines;
    RUNNING(plain, e->plain[i]);
    RUNNING(copied, e->words[i] * (f->copies[i] > 1));
    RUNNING(stops, lines[i][STOPS]);
    RUNNING(capitals, lines[i][CAPITALS]);
    RUNNING(digits, lines[i][DIGITS]);
    RUNNING(wording, lines[i][WORDING]);
    RUNNING(ending, lines[i][ENDING]);
    RUNNING(pictures, has(e->parts[i][SIGNS], PICTURE));
    RUNNING(controls, has(e->parts[i][SIGNS], CONTROL));
    RUNNING(headings, has(e->parts[i][SIGNS], HEADING));
    const double *by_words[] = {f->prose, plain, copied, stops, capitals, digits};
    const double *by_lines[] = {wording, ending, pictures, controls, headings};
    EACH_PART {
        float *to = f->by_part[i];
        for (int n = 0; n < 6; n++) *to++ = SUM(by_words[n], i) / f->part_words[i];
        for (int n = 0; n < 5; n++) *to++ = SUM(by_lines[n], i) / f->part_lines[i];
        *to++ = f->part_words[i], *to++ = f->part_words[i] / f->part_lines[i], *to++ = SUM(f->prose, i) / f->all_prose;
        *to++ = e->parts[i][WEIGHT], *to++ = place_sizes[e->parts[i][PLACE]];
    }
    float *to = f->by_page;
    *to++ = f->all_prose, *to++ = plain[e->count], *to++ = f->part_words[e->count], *to++ = e->count, *to++ = e->is_article;
    static const int telling[] = {MAIN, ARTICLE, COMMENT, SHOP};
    for (int n = 0; n < 4; n++) {
        double sum = 0;
        EACH_LINE sum += e->plain[i] * has(e->parts[i][SIGNS_ABOVE], telling[n]);
        *to++ = sum / (plain[e->count] + 1);
    }
}

static void prepare_alone(Features *f) {
    Evidence *e = f->e;
    int32_t numbers[PLACES] = {0}, place_sizes[PLACES] = {0}; /* the places in use are numbered, to keep their sums small */
    EACH_LINE if (!numbers[e->parts[i][PLACE]]) numbers[e->parts[i][PLACE]] = ++f->place_count;
    EACH_PART place_sizes[e->parts[i][PLACE]]++;
    BY_LINE(places, numbers[e->parts[i][PLACE]] - 1);
    BY_LINE(originals, e->lines[i][ORIGINAL]);
    BY_LINE(ones, 1);
    BY_LINE(last_heading, has(e->parts[i][SIGNS_ABOVE], HEADING) || !i ? i : last_heading[i - 1]);
    RUNNING(words, e->words[i]);
    RUNNING(texts, e->lines[i][IS_TEXT]);
    RUNNING(prose, e->prose[i]);
    RUNNING(linked, e->words[i] - e->plain[i]);
    f->places = places, f->last_heading = last_heading, f->prose = prose, f->linked = linked, f->all_prose = prose[e->count] + 1;
    f->copies = by_group(e, originals, e->count, ones);
    f->part_words = new_array(e), f->part_lines = new_array(e), f->direct_prose = new_array(e);
    double *of_children = new_array(e);
    EACH_PART f->part_words[i] = SUM(words, i) + 0.1, f->part_lines[i] = SUM(texts, i) + 0.01, of_children[i] = f->direct_prose[i] = 0;
    EACH_LINE of_children[e->parts[i][PARENT]] += e->prose[i];
    EACH_PART f->direct_prose[e->parts[i][PARENT]] += of_children[i];
    EACH_PART f->direct_prose[i] = of_children[i] + f->direct_prose[i] / 2;
    f->prose_by_place = by_place(f, e->prose), f->plain_by_place = by_place(f, e->plain), f->words_by_place = by_place(f, e->words);
    f->heart = landmark(f, highest(e, f->direct_prose), prose), f->headline = landmark(f, e->headline, prose);
    describe_parts(f, place_sizes);
}

static void prepare_with_site(Features *f) {
    Evidence *e = f->e;
    BY_LINE(is_text, e->lines[i][IS_TEXT]);
    BY_LINE(is_own, is_text[i] * !e->repeated[i]);
    RUNNING(own, is_own[i] * e->words[i]);
    RUNNING(own_lines, is_own[i]);
    RUNNING(own_plain, is_own[i] * e->plain[i]);
    RUNNING(shared_links, (e->words[i] - is_own[i] * e->words[i]) * e->link_share[i]);
    double *worth = new_array(e);
    EACH_PART {
        float *to = f->site_by_part[i];
        *to++ = SUM(own, i) / f->part_words[i], *to++ = SUM(own_lines, i) / f->part_lines[i];
        *to++ = SUM(shared_links, i) / f->part_words[i];
        *to++ = SUM(own, i) / (own[e->count] + 1), *to++ = SUM(own_plain, i) / (own_plain[e->count] + 0.1);
        worth[i] = 3 * SUM(own, i) - 2 * f->part_words[i];
    }
    f->is_own = is_own, f->own = own, f->own_lines = own_lines, f->own_heart = landmark(f, highest(e, worth), own);
    f->own_by_place = by_place(f, is_own), f->text_by_place = by_place(f, is_text);
    f->back = new_array(e), f->ahead = new_array(e);
    for (Py_ssize_t i = 0, last = -1000; i < e->count; i++)
        if (f->back[i] = i - last, is_own[i] && e->link_share[i] < 0.5) last = i;
    for (Py_ssize_t i = e->count - 1, next = e->count + 1000; i >= 0; i--)
        if (f->ahead[i] = next - i, is_own[i] && e->link_share[i] < 0.5) next = i;
}

static float *add_near(Evidence *e, float *to, const double *running, Py_ssize_t i) {
    *to++ = running[i] - running[Py_MAX(i - 10, 0)], *to++ = running[i] - running[Py_MAX(i - 3, 0)];
    *to++ = running[Py_MIN(i + 4, e->count)] - running[i + 1], *to++ = running[Py_MIN(i + 11, e->count)] - running[i + 1];
    return to;
}

static float *add_beside(Evidence *e, float *to, const Landmark *mark, Py_ssize_t i) {
    if (mark->part < 0) return to[0] = to[1] = to[2] = to[3] = -1000, to + 4;
    Py_ssize_t nearest = Py_MIN(Py_MAX(i, e->parts[mark->part][START]), e->parts[mark->part][END] - 1);
    *to++ = i - nearest, *to++ = (mark->running[i] - mark->running[nearest]) / (mark->running[e->count] + 1);
    *to++ = mark->steps[i], *to++ = mark->share[i];
    return to;
}

static void fill_row(const Features *f, Py_ssize_t i, float *to) {
    Evidence *e = f->e;
    const Part *parts = e->parts;
    const int32_t *line = e->lines[i];
    const double *words = f->part_words;
    Py_ssize_t first = parts[i][PARENT], second = parts[first][PARENT], third = parts[second][PARENT], passage = i, section = i;
    for (int n = 0; n < 16 && words[passage] < PASSAGE; n++) passage = parts[passage][PARENT];
    for (int n = 0; n < 16 && 2 * words[parts[section][PARENT]] < words[e->count]; n++) section = parts[section][PARENT];
    Py_ssize_t around[AROUND] = {i, Py_MAX(i - 1, 0), Py_MIN(i + 1, e->count - 1), first, second, third, passage, section};
    Py_ssize_t leaders[LEADERS] = {f->last_heading[i], parts[third][START], parts[passage][START], parts[section][START]};
    if (e->repeated) {
        for (int n = 0; n < AROUND; n++, to += SITE_PART_FEATURES) memcpy(to, f->site_by_part[around[n]], sizeof *f->site_by_part);
        double all_own = f->own[e->count];
        *to++ = f->own_by_place[i] / (f->text_by_place[i] + 0.01), *to++ = all_own / words[e->count];
        for (int n = 0; n < LEADERS; n++) *to++ = f->is_own[leaders[n]];
        to = add_near(e, to, f->own_lines, i);
        *to++ = f->back[i], *to++ = f->ahead[i];
        *to++ = f->own[i] / (all_own + 0.1), *to++ = (all_own - f->own[i + 1]) / (all_own + 0.1);
        to = add_beside(e, to, &f->own_heart, i);
    }
    for (int n = 0; n < AROUND; n++, to += PART_FEATURES) memcpy(to, f->by_part[around[n]], sizeof *f->by_part);
    *to++ = line[SIZE], *to++ = line[COMMAS], *to++ = line[INLINE_WEIGHT], *to++ = f->copies[i], *to++ = (double)i / e->count;
    *to++ = i - line[ORIGINAL], *to++ = line[SIZE] / (e->words[i] + 1), *to++ = i - leaders[0];
    for (int n = 0; n < LEADERS; n++) *to++ = e->lines[leaders[n]][WORDING];
    for (int column = DEPTH; column < PART_COLUMNS; column++) *to++ = parts[i][column];
    *to++ = f->direct_prose[first] / f->all_prose, *to++ = f->prose_by_place[i] / f->all_prose;
    *to++ = f->plain_by_place[i] / (f->words_by_place[i] + 0.1);
    to = add_near(e, add_near(e, to, f->prose, i), f->linked, i);
    to = add_beside(e, add_beside(e, to, &f->heart, i), &f->headline, i);
    memcpy(to, f->by_page, sizeof f->by_page), to += PAGE_FEATURES;
    for (int sign = 0; sign < SIGN_COUNT; sign++) to[sign] = has(parts[i][SIGNS], sign), to[SIGN_COUNT + sign] = has(parts[i][SIGNS_ABOVE], sign);
}

static int prepare(Features *f) {
    Evidence *e = f->e;
    enum { FOR_PARTS = (PART_FEATURES + SITE_PART_FEATURES + 1) / 2 }; /* two floats take the room of a double */
    if (!make_arrays(e, ARRAYS + FOR_PARTS)) return 0;
    f->by_part = (void *)e->unused, f->site_by_part = (void *)(f->by_part + e->part_count);
    e->unused += FOR_PARTS * e->part_count;
    prepare_alone(f);
    if (e->repeated) prepare_with_site(f);
    return 1;
}

static void smooth(Features *f, double *chances) {
    Evidence *e = f->e;
    BY_LINE(parents, e->parts[i][PARENT]);
    BY_LINE(weights, sqrt(e->words[i]) + 1e-3);
    BY_LINE(weighed, chances[i] * weights[i]);
    double *of_place = by_place(f, weighed), *place_weights = by_place(f, weights);
    double *of_parent = by_group(e, parents, e->part_count, weighed), *parent_weights = by_group(e, parents, e->part_count, weights);
    EACH_LINE chances[i] = 0.5 * chances[i] + 0.35 * (of_place[i] / place_weights[i]) + 0.15 * (of_parent[i] / parent_weights[i]);
}

/* With trees, a double for each line; without, the table of float32. */
static int fill(Evidence *e, const Tree *trees, Py_ssize_t tree_count, void *result) {
    Features f = {e};
    Row rows[ABREAST] = {{0}};
    if (!prepare(&f)) return 0;
    if (!trees) EACH_LINE fill_row(&f, i, (float *)result + i * (e->repeated ? WITH_SITE : ALONE));
    for (Py_ssize_t first = 0; trees && first < e->count; first += ABREAST) {
        float sums[ABREAST] = {0};
        int taken = Py_MIN(ABREAST, e->count - first);
        for (int n = 0; n < taken; n++) fill_row(&f, first + n, rows[n]);
        add_trees(trees, tree_count, rows, sums);
        for (int n = 0; n < taken; n++) ((double *)result)[first + n] = 1 / (1 + exp(-(double)sums[n]));
    }
    if (trees) smooth(&f, result);
    PyMem_RawFree(e->arrays);
    return 1;
}

METHOD(tabulate) {
    Evidence e;
    if (!PyArg_ParseTuple(args, "O&", read_evidence, &e)) return NULL;
    PyObject *table = PyByteArray_FromStringAndSize(NULL, e.count * (e.repeated ? WITH_SITE : ALONE) * sizeof(float));
    if (!table || fill(&e, NULL, 0, PyByteArray_AS_STRING(table))) return table;
    Py_DECREF(table);
    return PyErr_NoMemory();
}

typedef struct { Evidence e; Text trees; PyObject *chances; int is_done; } Judging;

/* The caller has checked that the trees name only columns which the table has. */
static int take_judging(void *state, PyObject *arguments) {
    Judging *j = state;
    return PyArg_ParseTuple(arguments, "O&y#", read_evidence, &j->e, BYTES(j->trees))
        && (j->chances = PyByteArray_FromStringAndSize(NULL, j->e.count * sizeof(double)));
}

static int judge(void *state, PyThreadState *released) {
    Judging *j = state;
    return j->is_done = fill(&j->e, (const Tree *)j->trees.start, j->trees.length / sizeof(Tree), PyByteArray_AS_STRING(j->chances));
}

static PyObject *give_judging(void *state) { return ((Judging *)state)->is_done ? Py_NewRef(((Judging *)state)->chances) : NULL; }
static void drop_judging(void *state) { Py_DECREF(((Judging *)state)->chances); }

const Job CHANCES_JOB = {"judge", sizeof(Judging), take_judging, judge, give_judging, drop_judging};
