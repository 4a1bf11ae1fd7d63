/* analysis/content/model/forest.py: the sum of some complete binary trees, for each of a few rows. */
#include "model.h"

/* The rows go down a tree together, since each step of one row has to wait for the step before it. */
void add_trees(const Tree *trees, Py_ssize_t count, Row rows[ABREAST], float sums[ABREAST]) {
    for (const Tree *tree = trees; tree < trees + count; tree++) {
        size_t nodes[ABREAST];
        for (int i = 0; i < ABREAST; i++) nodes[i] = 1;
#pragma GCC unroll 6
        for (int level = 0; level < LEVELS; level++)
#pragma GCC unroll 8
            for (int i = 0; i < ABREAST; i++)
                nodes[i] = 2 * nodes[i] + (rows[i][tree->columns[nodes[i]]] > tree->thresholds[nodes[i]]);
        for (int i = 0; i < ABREAST; i++) sums[i] += tree->leaves[nodes[i] - LEAVES];
    }
}
