/* The extension's table of functions, and the binding of lexbor's. */
#include "native.h"
#ifdef __GLIBC__
#include <malloc.h>
#endif

Lexbor lexbor;

int is_bound(void) {
    if (!lexbor.create) PyErr_SetString(PyExc_RuntimeError, "call bind() first");
    return lexbor.create != NULL;
}

static void *address_of(PyObject *find, const char *name) {
    PyObject *found = PyErr_Occurred() ? NULL : PyObject_CallFunction(find, "s", name);
    void *address = found ? PyLong_AsVoidPtr(found) : NULL;
    Py_XDECREF(found);
    return address;
}

/* Takes a function from a symbol's name to its address. Binds all of lexbor's functions, or none. */
static PyObject *bind(PyObject *module, PyObject *find) {
    Lexbor found;
#define FIND(ours, theirs, result, parameters) found.ours = (result(*) parameters)address_of(find, #theirs);
    LEXBOR_FUNCTIONS(FIND)
    if (PyErr_Occurred()) return NULL;
    lexbor = found;
    Py_RETURN_NONE;
}

/* glibc keeps what a thread has freed for that thread alone, even after it has ended. */
static PyObject *release_memory(PyObject *module, PyObject *nothing) {
#ifdef __GLIBC__
    malloc_trim(0);
#endif
    Py_RETURN_NONE;
}

static PyMethodDef methods[] = {
    {"release_memory", release_memory, METH_NOARGS},
    {"bind", bind, METH_O},
    {"number", number, METH_VARARGS},
    {"chunk_lists", chunk_lists, METH_VARARGS},
    {"invert", invert, METH_VARARGS},
    {"set_tag_rules", set_tag_rules, METH_VARARGS},
    {"walk_pages", walk_pages, METH_VARARGS},
    {"walk_tree", walk_tree, METH_VARARGS},
    {"run_jobs", run_jobs, METH_VARARGS},
    {"set_text_rules", set_text_rules, METH_VARARGS},
    {"lay_out", lay_out, METH_VARARGS},
    {"mark", mark, METH_VARARGS},
    {"least_shingles", least_shingles, METH_VARARGS},
    {"is_utf8", is_utf8, METH_VARARGS},
    {"resolve_plain", resolve_plain, METH_VARARGS},
    {"plain_anchors", plain_anchors, METH_VARARGS},
    {"tabulate", tabulate, METH_VARARGS},
    {"choose_lines", choose_lines, METH_VARARGS},
    {"find_headings", find_headings, METH_VARARGS},
    {"find_sections", find_sections, METH_VARARGS},
    {NULL},
};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_native", NULL, -1, methods};
PyMODINIT_FUNC PyInit__native(void) { return PyModule_Create(&definition); }
