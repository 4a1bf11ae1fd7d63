/* What text_walk.c needs of marking.c. */
#include "native.h"

typedef struct { size_t depth; int role; void *node; Text name; PyObject *attributes; } Mark;
typedef struct { Mark *marks; size_t count, open, room; } Marks;

typedef struct {
    PyObject *rules;
    Text kept;
    char *out;
    size_t length, room, taken;
    Marks containers, spans;
    int in_run, after_break, failed;
} Marker;

/* How far the walk has come. `text` is all that has been laid out. */
typedef struct { Text text; size_t line_start, line, depth; int verbatim, space; } Place;

Py_LOCAL_SYMBOL void mark_text(Marker *m, const Place *at);
Py_LOCAL_SYMBOL void mark_entry(Marker *m, const Place *at, void *node, int is_block, int is_break, int is_struck);
Py_LOCAL_SYMBOL void mark_exit(Marker *m, const Place *at, int is_block, int has_text);
/* Returns the marked text, or NULL with an exception set, and frees the marker's memory. */
Py_LOCAL_SYMBOL PyObject *finish_marks(Marker *m);
