/* Runs many jobs for one release of the GIL. Taking it back costs more than most single jobs do. */
#include "native.h"

static const Job *const known[] = {&PARSE_JOB, &LAYOUT_JOB, &MARKUP_JOB, &LABELS_JOB, &TOKENS_JOB, &MEASURE_JOB, &CHANCES_JOB};

typedef struct { const Job *job; void *state; } Taken;

static int take(Taken *taken, PyObject *call) {
    const char *name;
    PyObject *arguments;
    if (!PyArg_Parse(call, "(sO!)", &name, &PyTuple_Type, &arguments)) return 0;
    for (size_t i = 0; i < Py_ARRAY_LENGTH(known); i++)
        if (!strcmp(name, known[i]->name)) taken->job = known[i];
    if (!taken->job) return PyErr_Format(PyExc_ValueError, "no job is called %s", name), 0;
    if (!(taken->state = PyMem_Calloc(1, taken->job->size))) return PyErr_NoMemory(), 0;
    if (taken->job->take(taken->state, arguments)) return 1;
    return PyMem_Free(taken->state), 0;
}

/* Takes a tuple of pairs, a job's name and its arguments, and gives their results. They run in order. */
METHOD(run_jobs) {
    PyObject *calls;
    if (!PyArg_ParseTuple(args, "O!", &PyTuple_Type, &calls) || !is_bound()) return NULL;
    Py_ssize_t count = PyTuple_GET_SIZE(calls), ready = 0;
    Taken *taken = PyMem_Calloc(count + 1, sizeof(Taken));
    if (!taken) return PyErr_NoMemory();
    PyObject *results = PyList_New(count);
    while (results && ready < count && take(taken + ready, PyTuple_GET_ITEM(calls, ready))) ready++;
    if (!PyErr_Occurred()) {
        PyThreadState *released = PyEval_SaveThread();
        for (Py_ssize_t i = 0; i < count && taken[i].job->work(taken[i].state, released);) i++;
        PyEval_RestoreThread(released);
    }
    for (Py_ssize_t i = 0; i < ready; i++) {
        PyObject *result = PyErr_Occurred() ? NULL : taken[i].job->give(taken[i].state);
        if (!result && !PyErr_Occurred()) PyErr_NoMemory();
        PyList_SET_ITEM(results, i, result);
        if (taken[i].job->drop) taken[i].job->drop(taken[i].state);
        PyMem_Free(taken[i].state);
    }
    PyMem_Free(taken);
    if (PyErr_Occurred()) Py_CLEAR(results);
    return results;
}

typedef struct { unsigned long long document; Text markup; int is_done; } Parse;

/* A document, which must be in no quirks mode and have no nodes in use, and the UTF-8 that replaces its content. */
static int take_parse(void *state, PyObject *arguments) {
    Parse *p = state;
    return PyArg_ParseTuple(arguments, "Ky#", &p->document, BYTES(p->markup));
}

static int parse(void *state, PyThreadState *released) {
    Parse *p = state;
    return p->is_done = !lexbor.parse((void *)(uintptr_t)p->document, p->markup.start, p->markup.length);
}

static PyObject *give_parse(void *state) { return ((Parse *)state)->is_done ? Py_NewRef(Py_None) : NULL; }

const Job PARSE_JOB = {"parse", sizeof(Parse), take_parse, parse, give_parse};
