"""The search index: segments of numpy arrays that are written once and memory-mapped.

A search library would fix the scoring formula and keep no page's words in order. The rankers need both
BM25 over weighted fields and, for a hundred results within milliseconds, what each page says.

    numbering.py    equal strings, equal numbers    link_texts.py   what links say of their targets
    vocabulary.py   chunks into terms               lexicon.py      spellings, for typos and half words
    inversion.py    terms into postings             copies.py       pages that are one result
    segment.py      a run of pages, inverted        occurrences.py  reading a page's words in order
    summary.py      what depends on every segment   reader.py       look-ups
    store.py        the entries, kept up to date    compiled.py     the first three in C, where that was built
"""
