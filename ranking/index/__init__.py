"""The search index: segments of numpy arrays that are written once and memory-mapped.

A search library would fix the scoring formula and keep no page's words in order. The rankers need both
BM25 over weighted fields and, for a hundred results within milliseconds, what each page says.

    vocabulary.py   text into term numbers        lexicon.py       spellings, for typos and half words
    segment.py      a run of pages, inverted      copies.py        pages that are one result
    summary.py      what depends on every segment occurrences.py   reading a page's words in order
    store.py        the entries, kept up to date  reader.py        look-ups
"""
