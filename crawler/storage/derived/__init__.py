"""The one cache of all that can be made again from the pages.

One rule: an entry records what it was made from and carries a checksum. One that is stale or damaged is
made again, never trusted. Where the workspace cannot be written, it lives in a temporary place.

    cache.py     `workspace.derived`, and its entries   entry_file.py   an entry's arrays in one file
    records.py   values by key, added a few at a time   places.py       the workspace, or a temporary folder
    released.py  what format 1 kept here
"""
