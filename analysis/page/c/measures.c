/* analysis/content/model/measures.py, whose names and columns these are. */
#include "model.h"

enum { NAME = 1, WORD, TAG, STEM };
enum { SLOTS = 1 << 16, TAG_IDS = 256, WEIGHT_SHIFT = 24, MOST_NAMES = 10, MOST_WORDS = 12, MOST_TIMED = 20, STEM_LETTERS = 3 };
enum { OTHER, LETTER, DIGIT, IDEOGRAPH };

typedef struct { const int32_t *lexicon; int32_t weight, signs, count, first[2]; } Tally;
typedef struct { Py_ssize_t first_inside, part; } Holder;

typedef struct { /* a Layout, with its Packed fields */
    PyObject *texts;
    Text link_lengths, inlines, pictures, boxes, names;
    Py_ssize_t count, box_count;
} Source;

static uint32_t hash_start(int kind) { return 0x811C9DC5u + kind; }
static uint32_t hash_next(uint32_t hash, Py_UCS4 c) { return (hash ^ (c + 32 * (c - 'A' < 26))) * 0x01000193u; }
static int slot_of(uint32_t hash) { return (hash ^ (hash >> 16)) % SLOTS; }

static int tag_slot(const char *at, const char *end) {
    uint32_t hash = hash_start(TAG);
    while (at < end) hash = hash_next(hash, (unsigned char)*at++);
    return slot_of(hash);
}

static void add_slot(Tally *tally, int slot) {
    tally->weight += tally->lexicon[slot] >> WEIGHT_SHIFT;
    tally->signs |= tally->lexicon[slot] & ((1 << WEIGHT_SHIFT) - 1);
    if (tally->count < 2) tally->first[tally->count++] = slot;
}

static const char *next_of(const char *at, const char *end, char c) {
    const char *found = memchr(at, c, end - at);
    return found ? found : end;
}

static void add_names(Tally *tally, const char *at, const char *end) {
    for (int names = 0; at < end && names < MOST_NAMES;) {
        if (!Py_ISALPHA(*at)) { at++; continue; }
        uint32_t hash = hash_start(NAME);
        while (at < end && Py_ISUPPER(*at)) hash = hash_next(hash, *at++);
        while (at < end && Py_ISLOWER(*at)) hash = hash_next(hash, *at++);
        add_slot(tally, slot_of(hash)), names++;
    }
}

static int is_named_by_text(int slot) {
    static const char *const tags[] = {"section", "dt", "h1", "h2", "h3", "h4", "h5", "h6"};
    for (int i = 0; i < 8; i++)
        if (slot == tag_slot(tags[i], tags[i] + strlen(tags[i]))) return 1;
    return 0;
}

static void add_box(Part part, int tag, const char *at, const char *end, const int32_t *lexicon) {
    Tally tally = {lexicon};
    add_slot(&tally, tag);
    for (int field = 0; at < end; field++) {
        const char *tab = next_of(at, end, '\t');
        if (tab > at && (field != 2 || !is_named_by_text(tag))) add_names(&tally, at, tab);
        at = tab + 1;
    }
    part[WEIGHT] += tally.weight, part[SIGNS] |= tally.signs;
    for (int i = 0; i < tally.count; i++) part[KIND] = (part[KIND] * 31 + tally.first[i]) % PLACES;
}

static void add_inlines(Line line, Part part, const char *at, const char *end, const int32_t *lexicon) {
    Tally tally = {lexicon};
    while (at < end) {
        const char *next = next_of(at + 1, end, '<'), *space = next_of(at + 1, next, ' ');
        add_slot(&tally, tag_slot(at + 1, space)), add_names(&tally, space, next);
        at = next;
    }
    line[INLINE_WEIGHT] = tally.weight, part[SIGNS] |= tally.signs & ~(1 << COMMENT);
}

static inline int class_of(Py_UCS4 c) {
    if (c < 0xC0) return (c | 32) - 'a' < 26 ? LETTER : c - '0' < 10 ? DIGIT : OTHER;
    return c < 0x2000 || (c >= 0xAC00 && c <= 0xD7FF) ? LETTER : c >= 0x3040 && c <= 0x9FFF ? IDEOGRAPH : OTHER;
}

static inline int is_wide_stop(Py_UCS4 c) { return c == 0x3002 || c == 0xFF01 || c == 0xFF1F || c == 0x964 || c == 0x61F; }
static inline int is_stop(Py_UCS4 c) { return c == '.' || c == '!' || c == '?'; }

static inline Py_ALWAYS_INLINE void count_text(Line line, int kind, const void *data, Py_ssize_t length, const int32_t *lexicon) {
    int32_t words = 0, stops = 0, commas = 0, digits = 0, capitals = 0, run = 0, last = 0;
    Py_UCS4 c = 0;
    for (Py_ssize_t at = 0; at < length;) {
        Py_ssize_t start = at;
        int class = class_of(c = PyUnicode_READ(kind, data, at++));
        if (class == OTHER) {
            if (c == ' ') continue;
            stops += is_stop(c) ? at == length || PyUnicode_READ(kind, data, at) == ' ' : is_wide_stop(c);
            commas += c == ',' || c == 0xFF0C || c == 0x3001;
            continue;
        }
        capitals += c - 'A' < 26;
        for (Py_ssize_t end = class == IDEOGRAPH ? Py_MIN(at + 1, length) : length; at < end; at++)
            if (class_of(PyUnicode_READ(kind, data, at)) != class) break;
        digits += class == DIGIT ? at - start : 0;
        for (Py_ssize_t i = start; kind > 1 && i < at; i++) /* these marks lie among the letters */
            stops += is_wide_stop(PyUnicode_READ(kind, data, i)), commas += PyUnicode_READ(kind, data, i) == 0x60C;
        if (words++ >= MOST_TIMED) continue;
        uint32_t hash = hash_start(STEM);
        for (Py_ssize_t i = start; i < at && i < start + STEM_LETTERS; i++) hash = hash_next(hash, PyUnicode_READ(kind, data, i));
        int worth = class == DIGIT ? 1 : 2 * (lexicon[slot_of(hash)] >> BYLINE & 1);
        if (worth) run = worth + run * (words - last <= 2), last = words, line[TIMING] = Py_MAX(line[TIMING], run);
        if (words > MOST_WORDS) continue;
        hash = hash_start(WORD);
        if (class == DIGIT) hash = hash_next(hash, '0');
        else while (start < at) hash = hash_next(hash, PyUnicode_READ(kind, data, start++));
        line[WORDING] += lexicon[slot_of(hash)] >> WEIGHT_SHIFT;
    }
    c = length ? PyUnicode_READ(kind, data, length - 1) : 0;
    line[ENDING] = is_stop(c) || is_wide_stop(c) ? 4 : c == '"' || c == 0x201D || c == ')' ? 3 : c == ':' ? 2 : c == 0x2026;
    line[SIZE] = length, line[WORDS] = words, line[STOPS] = stops, line[COMMAS] = commas;
    line[DIGITS] = digits, line[CAPITALS] = capitals;
}

static void inherit(Part part, const Part parent, Py_ssize_t count) {
    int is_wrapper = 10 * (Py_ssize_t)(part[END] - part[START]) > 9 * count, weight = is_wrapper ? 0 : part[WEIGHT];
    part[PLACE] = (parent[PLACE] * 33 + part[KIND] + 1) % PLACES;
    part[SIGNS_ABOVE] = parent[SIGNS_ABOVE] | (is_wrapper ? part[SIGNS] & 1 << MAIN : part[SIGNS]);
    part[DEPTH] = parent[DEPTH] + 1, part[TOTAL] = parent[TOTAL] + weight;
    part[LOWEST] = Py_MIN(parent[LOWEST], weight), part[HIGHEST] = Py_MAX(parent[HIGHEST], weight);
}

/* Returns the number of parts. */
static Py_ssize_t find_parts(Part *parts, const Source *from, Holder *holder, const int32_t *lexicon, const int32_t *tag_slots) {
    Py_ssize_t count = from->count, found = count + 1;
    for (Py_ssize_t line = 0; line < count; line++) parts[line][START] = line, parts[line][END] = line + 1, parts[line][PARENT] = count;
    parts[count][END] = parts[count][PARENT] = count;
    *holder = (Holder){0, count};
    const char *at = from->names.start + from->names.length;
    for (Py_ssize_t box = from->box_count - 1; box >= 0 && at > from->names.start; box--) {
        const int64_t *fields = (const int64_t *)from->boxes.start + 4 * box, start = fields[1], end = fields[2];
        const uint64_t tag = fields[0];
        const char *names_end = --at;
        while (at > from->names.start && at[-1]) at--;
        if (box == from->box_count - 1 || start < 0 || start >= end || end > count) continue; /* <body> is the whole page */
        while (box < holder->first_inside) holder--;
        Py_ssize_t part = holder->part;
        if (end - start == 1) part = start;
        else if (parts[part][START] != start || parts[part][END] != end) {
            parts[found][START] = start, parts[found][END] = end, parts[found][PARENT] = part, part = found++;
            for (Py_ssize_t line = start; line < end; line++) parts[line][PARENT] = part;
        }
        *++holder = (Holder){fields[3], part};
        add_box(parts[part], tag_slots[tag < TAG_IDS ? tag : 0] & (SLOTS - 1), at, names_end, lexicon);
    }
    return found;
}

static void count_lines(Line *lines, Part *parts, const Source *from, const int32_t *lexicon) {
    const char *at = from->inlines.start, *end = at + from->inlines.length;
    const int64_t *link_lengths = (const int64_t *)from->link_lengths.start, *pictures = (const int64_t *)from->pictures.start;
    for (Py_ssize_t i = 0; i < from->count; i++) {
        PyObject *text = PyList_GET_ITEM(from->texts, i);
        const char *next = next_of(at, end, 0);
        add_inlines(lines[i], parts[i], at, next, lexicon), at = next + (next < end);
        if (PyUnicode_KIND(text) == 1) count_text(lines[i], 1, PyUnicode_DATA(text), PyUnicode_GET_LENGTH(text), lexicon);
        else count_text(lines[i], PyUnicode_KIND(text), PyUnicode_DATA(text), PyUnicode_GET_LENGTH(text), lexicon);
        lines[i][LINKED] = link_lengths[i], lines[i][IS_TEXT] = 1;
    }
    for (size_t i = 0; i < from->pictures.length / 8; i++)
        if ((uint64_t)pictures[i] < (uint64_t)from->count) lines[pictures[i]][IS_TEXT] = 0;
}

/* Needs the GIL. The strings keep their hashes for later look-ups. */
static int find_originals(Line *lines, PyObject *texts) {
    size_t slots = 16;
    while (slots < 2 * (size_t)PyList_GET_SIZE(texts)) slots *= 2;
    int32_t *seen = PyMem_Calloc(slots, sizeof(int32_t)); /* a hash table of line numbers, plus one */
    if (!seen) return PyErr_NoMemory(), 0;
    for (Py_ssize_t i = 0; i < PyList_GET_SIZE(texts) && PyUnicode_GetLength(PyList_GET_ITEM(texts, i)) >= 0; i++) {
        PyObject *text = PyList_GET_ITEM(texts, i);
        size_t slot = PyObject_Hash(text) & (slots - 1);
        while (seen[slot] && PyUnicode_Compare(text, PyList_GET_ITEM(texts, seen[slot] - 1))) slot = (slot + 1) & (slots - 1);
        if (!seen[slot]) seen[slot] = i + 1;
        lines[i][ORIGINAL] = seen[slot] - 1;
    }
    PyMem_Free(seen);
    return !PyErr_Occurred();
}

typedef struct { Source from; Py_buffer lexicon, tag_slots; Line *lines; Part *parts; Holder *holders; Py_ssize_t found; } Measure;

static void drop_measure(void *state) {
    Measure *m = state;
    PyMem_Free(m->lines), PyMem_Free(m->parts), PyMem_Free(m->holders), PyBuffer_Release(&m->lexicon), PyBuffer_Release(&m->tag_slots);
}

/* No other thread may change the list of lines meanwhile. */
static int take_measure(void *state, PyObject *arguments) {
    Measure *m = state;
    Source *from = &m->from;
    if (!PyArg_ParseTuple(arguments, "O!y#y#y#y#y#y*y*", &PyList_Type, &from->texts, BYTES(from->link_lengths), BYTES(from->inlines),
                          BYTES(from->pictures), BYTES(from->boxes), BYTES(from->names), &m->lexicon, &m->tag_slots)) return 0;
    Py_ssize_t count = from->count = PyList_GET_SIZE(from->texts), box_count = from->box_count = from->boxes.length / 32;
    m->lines = PyMem_Calloc(count + 1, sizeof(Line));
    m->parts = PyMem_Calloc(count + box_count + 1, sizeof(Part));
    m->holders = PyMem_Malloc((box_count + 1) * sizeof(Holder));
    if (!m->lines || !m->parts || !m->holders) PyErr_NoMemory();
    else if (from->link_lengths.length != 8 * (size_t)count || m->lexicon.len != 4 * SLOTS || m->tag_slots.len != 4 * TAG_IDS)
        PyErr_Format(PyExc_ValueError, "the sizes disagree");
    else if (find_originals(m->lines, from->texts)) return 1;
    return drop_measure(m), 0;
}

static int measure(void *state, PyThreadState *released) {
    Measure *m = state;
    Py_ssize_t count = m->from.count;
    Part *parts = m->parts;
    m->found = find_parts(parts, &m->from, m->holders, m->lexicon.buf, m->tag_slots.buf);
    count_lines(m->lines, parts, &m->from, m->lexicon.buf);
    for (Py_ssize_t part = count + 1; part < m->found; part++) inherit(parts[part], parts[parts[part][PARENT]], count);
    for (Py_ssize_t line = 0; line < count; line++) inherit(parts[line], parts[parts[line][PARENT]], count);
    return 1;
}

static PyObject *give_measure(void *state) {
    Measure *m = state;
    return Py_BuildValue("y#y#", m->lines, m->from.count * (Py_ssize_t)sizeof(Line), m->parts, m->found * (Py_ssize_t)sizeof(Part));
}

const Job MEASURE_JOB = {"measure", sizeof(Measure), take_measure, measure, give_measure, drop_measure};

int read_evidence(PyObject *packed, Evidence *e) {
    Py_ssize_t repeated_count;
    *e = (Evidence){0};
    if (!PyArg_ParseTuple(packed, "y#y#npz#", &e->lines, &e->count, &e->parts, &e->part_count, &e->headline, &e->is_article,
                          &e->repeated, &repeated_count)) return 0;
    e->count /= sizeof(Line), e->part_count /= sizeof(Part);
    if (e->count && e->count < e->part_count && e->headline < e->count && (!e->repeated || repeated_count == e->count)) return 1;
    return PyErr_Format(PyExc_ValueError, "the sizes disagree"), 0;
}

int make_arrays(Evidence *e, int more) {
    if (!(e->arrays = e->unused = PyMem_RawMalloc((4 + more) * e->part_count * sizeof(double)))) return 0;
    BY_LINE(words, Py_MAX(e->lines[i][WORDS], 1) * e->lines[i][IS_TEXT]);
    BY_LINE(link_share, (double)e->lines[i][LINKED] / e->lines[i][SIZE]);
    BY_LINE(plain, words[i] * (1 - link_share[i]));
    BY_LINE(prose, plain[i] * (plain[i] >= SENTENCE));
    e->words = words, e->link_share = link_share, e->plain = plain, e->prose = prose;
    return 1;
}
