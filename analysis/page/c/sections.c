/* The twins of Page.headings and of analysis/content/sections.py, which would look at every box in Python. */
#include "native.h"

enum { TAG, START, END, BOX_FIELDS = 4 };
enum { TERM_LEVEL = 7, LONGEST_HEADING = 300 };
typedef int64_t Box[BOX_FIELDS];

static int is_sound(const Box box, Py_ssize_t count) { return 0 <= box[START] && box[START] < box[END] && box[END] <= count; }

/* Adds a named tuple of the given class to a list, and lets go of the plain tuple that has its fields. */
static int add_record(PyObject *list, PyTypeObject *class, PyObject *fields) {
    PyObject *arguments = fields ? PyTuple_Pack(1, fields) : NULL;
    PyObject *record = arguments ? PyTuple_Type.tp_new(class, arguments, NULL) : NULL;
    int is_added = record && !PyList_Append(list, record);
    Py_XDECREF(fields), Py_XDECREF(arguments), Py_XDECREF(record);
    return is_added;
}

/* Lets go of the list. */
static PyObject *spaced(PyObject *texts) {
    PyObject *joined = texts ? PyUnicode_Join(NULL, texts) : NULL;
    Py_XDECREF(texts);
    return joined;
}

/* The lines of a box that are not pictures, or else all of them. `pictures` ascend. */
static PyObject *words_of(PyObject *lines, const Box box, Text pictures) {
    const int64_t *first = (const int64_t *)pictures.start;
    size_t low = 0, high = pictures.length / 8, count = high;
    PyObject *texts = PyList_GetSlice(lines, box[START], box[END]);
    while (low < high)
        if (first[(low + high) / 2] < box[START]) low = (low + high) / 2 + 1;
        else high = (low + high) / 2;
    while (high < count && first[high] < box[END]) high++;
    if ((int64_t)(high - low) < box[END] - box[START])
        while (texts && high-- > low)
            if (PySequence_DelItem(texts, first[high] - box[START])) Py_CLEAR(texts);
    return spaced(texts);
}

/* Takes the class Heading, a layout's lines, boxes and pictures, and each tag's level. */
METHOD(find_headings) {
    PyTypeObject *class;
    PyObject *lines, *headings;
    Text boxes, pictures, levels;
    if (!PyArg_ParseTuple(args, "O!O!y#y#y#", &PyType_Type, &class, &PyList_Type, &lines, BYTES(boxes), BYTES(pictures), BYTES(levels)))
        return NULL;
    const Box *box = (const Box *)boxes.start, *last = box + boxes.length / sizeof(Box);
    for (headings = PyList_New(0); headings && box < last; box++) {
        int level = (uint64_t)(*box)[TAG] < levels.length ? levels.start[(*box)[TAG]] : 0;
        if (!level || !is_sound(*box, PyList_GET_SIZE(lines))) continue;
        PyObject *fields = Py_BuildValue("iNLL", level, words_of(lines, *box, pictures), (long long)(*box)[START], (long long)(*box)[END]);
        if (!add_record(headings, class, fields)) Py_CLEAR(headings);
    }
    return headings;
}

typedef struct { Text target; int level, has_box_id; Py_ssize_t end; PyObject *text; } Line; /* one with a level opens a section */

static Text next_text(Text *packed, char separator) {
    const char *end = memchr(packed->start, separator, packed->length);
    Text text = {packed->start, end ? (size_t)(end - packed->start) : packed->length};
    packed->start += text.length + !!end, packed->length -= text.length + !!end;
    return text;
}

static int find_openings(Line *lines, Py_ssize_t count, PyObject *headings, Text boxes, Text names, long long term) {
    for (Py_ssize_t i = 0, start; i < PyList_GET_SIZE(headings); i++) {
        Line opening;
        if (!PyArg_ParseTuple(PyList_GET_ITEM(headings, i), "iUnn", &opening.level, &opening.text, &start, &opening.end)) return 0;
        if (!is_sound((Box){0, start, opening.end}, count) || opening.level < 1 || opening.level > TERM_LEVEL) continue;
        lines[start].level = opening.level, lines[start].text = opening.text, lines[start].end = opening.end;
    }
    const Box *first = (const Box *)boxes.start, *last = first + boxes.length / sizeof(Box), *box;
    for (box = first; box < last; box++) {
        Line *line = is_sound(*box, count) && (*box)[TAG] == term ? lines + (*box)[START] : NULL;
        if (line && line->target.start && !line->level) line->level = TERM_LEVEL, line->end = (*box)[END];
    }
    for (box = first; box < last; box++) {
        Text fields = next_text(&names, 0), id;
        Line *line = is_sound(*box, count) ? lines + (*box)[START] : NULL;
        if (!line || !line->level || !line->target.start || line->has_box_id) continue;
        next_text(&fields, '\t'), next_text(&fields, '\t');
        if ((id = next_text(&fields, '\t')).length) line->target = id, line->has_box_id = 1;
    }
    return 1;
}

static PyObject *title_of(const Line *line, PyObject *texts, Py_ssize_t start) {
    PyObject *text = line->text ? Py_NewRef(line->text) : spaced(PyList_GetSlice(texts, start, line->end));
    PyObject *even = text ? spaced(PyUnicode_Split(text, NULL, -1)) : NULL;
    PyObject *title = even ? PyUnicode_Substring(even, 0, LONGEST_HEADING) : NULL;
    Py_XDECREF(text), Py_XDECREF(even);
    return title;
}

static PyObject *tuple_of_path(PyObject **path) {
    Py_ssize_t length = 0;
    for (int level = 0; level <= TERM_LEVEL; level++) length += path[level] != NULL;
    PyObject *tuple = PyTuple_New(length);
    for (int level = TERM_LEVEL; tuple && level >= 0; level--)
        if (path[level]) PyTuple_SET_ITEM(tuple, --length, Py_NewRef(path[level]));
    return tuple;
}

static PyObject *list_sections(PyTypeObject *class, const Line *lines, PyObject *texts, const char *kept, const char *shown) {
    PyObject *sections = PyList_New(0), *path[TERM_LEVEL + 1] = {0};
    Text anchor = {"", 0};
    int is_sound = sections != NULL, has_lead = 0;
    for (Py_ssize_t i = 0, offset = 0, count = PyList_GET_SIZE(texts); is_sound && i <= count; i++) {
        Py_ssize_t end = lines[i].level ? lines[i].end : i, first_kept = i, first_target = i;
        while (first_kept < end && !kept[first_kept]) first_kept++;
        if (!PyList_GET_SIZE(sections) && (i == count || (first_kept < end && has_lead)))
            is_sound = add_record(sections, class, Py_BuildValue("i()s", 0, ""));
        if (is_sound && first_kept < end) {
            for (int level = lines[i].level; level <= TERM_LEVEL; level++) Py_CLEAR(path[level]);
            while (first_target < end && !lines[first_target].target.start) first_target++;
            if (first_target < end) anchor = lines[first_target].target;
            is_sound = (path[lines[i].level] = title_of(lines + i, texts, i)) && add_record(sections, class, Py_BuildValue(
                "nNN", shown ? offset : i, tuple_of_path(path), PyUnicode_DecodeUTF8(anchor.start, anchor.length, "replace")));
        }
        if (i < count) has_lead |= kept[i];
        if (i < count && shown && shown[i]) offset += PyUnicode_GetLength(PyList_GET_ITEM(texts, i)) + 1;
    }
    for (int level = 0; level <= TERM_LEVEL; level++) Py_XDECREF(path[level]);
    if (PyErr_Occurred()) Py_CLEAR(sections);
    return sections;
}

/* Takes the class Section, a layout's lines, boxes, names and targets, its headings, the tag <dt>, `kept` and `shown`. */
METHOD(find_sections) {
    PyTypeObject *class;
    PyObject *texts, *headings, *sections = NULL;
    Text boxes, names, target_lines, target_ids, kept, shown;
    long long term;
    if (!PyArg_ParseTuple(args, "O!O!y#y#y#y#O!Ly#z#", &PyType_Type, &class, &PyList_Type, &texts, BYTES(boxes), BYTES(names),
                          BYTES(target_lines), BYTES(target_ids), &PyList_Type, &headings, &term, BYTES(kept), BYTES(shown))) return NULL;
    size_t count = PyList_GET_SIZE(texts);
    if (kept.length != count || (shown.start && shown.length != count)) return PyErr_Format(PyExc_ValueError, "the sizes disagree");
    Line *lines = PyMem_Calloc(count + 1, sizeof(Line));
    if (!lines) return PyErr_NoMemory();
    for (size_t i = 0; i < target_lines.length / 8; i++)
        lines[Py_MIN(((const uint64_t *)target_lines.start)[i], count)].target = next_text(&target_ids, 0);
    if (find_openings(lines, count, headings, boxes, names, term)) sections = list_sections(class, lines, texts, kept.start, shown.start);
    PyMem_Free(lines);
    return sections;
}
