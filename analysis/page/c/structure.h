/* What the two twins of structure.py share: one makes its tokens' bits, and the other their words. */
#include "native.h"

enum { ROOT, LAYOUT, BLOCK, TEXT, PARTS };
enum { NAME_BYTES = 16 };

typedef struct { /* what to do with one tag */
    char tag[NAME_BYTES], link[NAME_BYTES], noted[3][NAME_BYTES];
    int column, level, named_by_id, is_root;
} Rule;

Py_LOCAL_SYMBOL const Rule *rule_of(Text tag);

/* As structure._SERIAL: eight or more hexadecimal digits, or any decimal ones. It is `at` if none begin there. */
static inline const char *end_of_serial(const char *at, const char *end) {
    const char *run = at;
    while (run < end && ((unsigned)(*run - '0') < 10 || (unsigned)(*run - 'a') < 6)) run++;
    if (run - at < 8)
        for (run = at; run < end && (unsigned)(*run - '0') < 10;) run++;
    return run;
}
