/* Whether bytes are valid UTF-8, without making a string of them as `bytes.decode` would. */
#include "native.h"

/* The length of the character that begins with a byte above ASCII, or 0: table 3-7 of the Unicode standard. */
static size_t character_at(const unsigned char *at, size_t left) {
    size_t length = *at >= 0xF0 ? 4 : *at >= 0xE0 ? 3 : 2;
    unsigned least = *at == 0xE0 ? 0xA0 : *at == 0xF0 ? 0x90 : 0x80, most = *at == 0xED ? 0x9F : *at == 0xF4 ? 0x8F : 0xBF;
    if (*at < 0xC2 || *at > 0xF4 || length > left || at[1] < least || at[1] > most) return 0;
    for (size_t i = 2; i < length; i++)
        if ((at[i] & 0xC0) != 0x80) return 0;
    return length;
}

METHOD(is_utf8) {
    const unsigned char *at, *end;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(args, "y#", &at, &size)) return NULL;
    for (end = at + size; at < end;) {
        uint64_t words[4];
        if (end - at >= 32 && (memcpy(words, at, 32), !((words[0] | words[1] | words[2] | words[3]) & 0x8080808080808080u))) {
            at += 32;
            continue;
        }
        for (const unsigned char *stop = end - at > 32 ? at + 32 : end; at < stop;) {
            size_t length = *at < 0x80 ? 1 : character_at(at, end - at);
            if (!length) Py_RETURN_FALSE;
            at += length;
        }
    }
    Py_RETURN_TRUE;
}
