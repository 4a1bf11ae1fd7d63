"""The search index: segments of numpy arrays that are written once and memory-mapped.

A search library would fix the scoring formula and keep no page's words in order. The rankers need both
BM25 over weighted fields and, for a hundred results within milliseconds, what each page says.

    vocabulary.py   text into term numbers        arrays.py       names as an array
    segment.py      a run of pages, inverted      summary.py      what depends on every segment
    store.py        the files, kept up to date    reader.py       look-ups
"""
