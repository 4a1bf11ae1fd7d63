/* analysis/content/model/forest.py: the sum of some complete binary trees, for each row of a table. */
#include "native.h"

enum { LEVELS = 6, LEAVES = 1 << LEVELS, ABREAST = 8 };

typedef struct { uint16_t columns[LEAVES]; float thresholds[LEAVES], leaves[LEAVES]; } Tree; /* the root is node 1 */

/* Several rows go down a tree together, since each step of one row has to wait for the step before it. */
static void add_trees(const Tree *trees, Py_ssize_t count, const float *const *rows, float *sums) {
    for (const Tree *tree = trees; tree < trees + count; tree++) {
        size_t nodes[ABREAST];
        for (int i = 0; i < ABREAST; i++) nodes[i] = 1;
        for (int level = 0; level < LEVELS; level++)
#pragma GCC unroll 8
            for (int i = 0; i < ABREAST; i++)
                nodes[i] = 2 * nodes[i] + (rows[i][tree->columns[nodes[i]]] > tree->thresholds[nodes[i]]);
        for (int i = 0; i < ABREAST; i++) sums[i] += tree->leaves[nodes[i] - LEAVES];
    }
}

/* Takes the trees, a table of float32, and its width, which the caller has checked the trees' columns against. */
METHOD(sum_trees) {
    Py_buffer trees, table;
    Py_ssize_t width;
    if (!PyArg_ParseTuple(args, "y*y*n", &trees, &table, &width)) return NULL;
    Py_ssize_t count = width > 0 ? table.len / sizeof(float) / width : 0;
    PyObject *result = PyBytes_FromStringAndSize(NULL, count * sizeof(float));
    Py_BEGIN_ALLOW_THREADS
    for (Py_ssize_t first = 0; result && first < count; first += ABREAST) {
        const float *rows[ABREAST];
        float sums[ABREAST] = {0};
        for (int i = 0; i < ABREAST; i++) rows[i] = (const float *)table.buf + width * Py_MIN(first + i, count - 1);
        add_trees(trees.buf, trees.len / sizeof(Tree), rows, sums);
        memcpy(PyBytes_AS_STRING(result) + first * sizeof(float), sums, Py_MIN(ABREAST, count - first) * sizeof(float));
    }
    Py_END_ALLOW_THREADS
    PyBuffer_Release(&trees), PyBuffer_Release(&table);
    return result;
}
