"""One frontier on PostgreSQL, shared by workers on many machines.

A worker crawls from its workspace's own `urls` table, as any crawl does, but only on the hosts that it has
leased. Five times a second it exchanges changes with PostgreSQL, so that table is a shadow of the whole:

    CrawlJobs -> Store.commit -> journal --push--> PostgreSQL --pull--> urls -> CrawlJobs, on leased hosts

Only `database.py` imports psycopg.
"""
