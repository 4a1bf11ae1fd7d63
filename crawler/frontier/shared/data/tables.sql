CREATE SCHEMA IF NOT EXISTS pagekin;

CREATE TABLE pagekin.format (version integer NOT NULL);

-- Whoever changes a crawl's urls or hosts locks its row here first. So versions are handed out in the
-- order of their commits, the counts are exact, and no two writers can deadlock.
CREATE TABLE pagekin.crawls (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL UNIQUE,
    token text NOT NULL,  -- tells it from a crawl of the same name elsewhere
    terms jsonb NOT NULL,  -- the options that all its workers share
    lease double precision GENERATED ALWAYS AS ((terms->>'lease')::double precision) STORED,
    max_pages numeric GENERATED ALWAYS AS ((terms->>'max_pages')::numeric) STORED,
    max_depth numeric GENERATED ALWAYS AS ((terms->>'max_depth')::numeric) STORED,
    starting_until timestamptz,  -- a worker has agreed to the terms and is about to join
    version bigint NOT NULL DEFAULT 0,
    -- For each server that has held the crawl: its start time, the version it began from, and a token.
    history jsonb NOT NULL DEFAULT '[]',
    calm_at timestamptz,  -- when leases that only an earlier server knew of have run out
    urls bigint NOT NULL DEFAULT 0,
    queued bigint NOT NULL DEFAULT 0,
    stored bigint NOT NULL DEFAULT 0,
    errors bigint NOT NULL DEFAULT 0,
    hosts bigint NOT NULL DEFAULT 0,
    hosts_with_work bigint NOT NULL DEFAULT 0
);

CREATE TABLE pagekin.workers (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    crawl integer NOT NULL,
    workspace text NOT NULL,  -- its id
    name text NOT NULL,
    machine text NOT NULL,
    folder text NOT NULL,
    session text,  -- new with each connection, and NULL once it has left
    seen_at timestamptz NOT NULL DEFAULT now(),
    acknowledged bigint NOT NULL DEFAULT 0,  -- the last entry of its journal that has arrived
    stored bigint NOT NULL DEFAULT 0,
    reserved bigint NOT NULL DEFAULT 0,  -- pages of --max-pages
    hosts integer NOT NULL DEFAULT 0,
    capacity integer NOT NULL DEFAULT 0,  -- the most hosts that it would lease
    UNIQUE (crawl, workspace)
);

CREATE TABLE pagekin.urls (
    crawl integer NOT NULL,
    key uuid NOT NULL,
    version bigint NOT NULL,
    url text NOT NULL,
    host text NOT NULL,
    depth integer NOT NULL,
    kind integer NOT NULL,
    hops integer NOT NULL,
    suspect integer NOT NULL,
    in_sitemap integer NOT NULL,
    outcome text,  -- NULL while queued
    status integer,
    detail text,
    redirect text,
    worker integer,  -- that gave the outcome
    PRIMARY KEY (key, crawl)
);
-- The condition keeps the planner, while it has no statistics, from looking up a key in this index.
CREATE INDEX ON pagekin.urls (crawl, version) WHERE version > 0;

CREATE TABLE pagekin.hosts (
    crawl integer NOT NULL,
    key uuid NOT NULL,
    name text NOT NULL,
    first_version bigint NOT NULL,
    queued bigint NOT NULL,
    rest_until timestamptz,  -- as Retry-After asked
    PRIMARY KEY (key, crawl)
);
CREATE INDEX ON pagekin.hosts (crawl, first_version) WHERE queued > 0;
CREATE INDEX ON pagekin.hosts (crawl, rest_until) WHERE rest_until IS NOT NULL;

-- Apart from hosts, so that leasing never waits for the crawl's lock.
CREATE TABLE pagekin.leases (
    crawl integer NOT NULL,
    key uuid NOT NULL,
    holder integer,
    fence bigint NOT NULL DEFAULT 0,  -- grows with each grant: an earlier holder cannot renew or release
    expires_at timestamptz NOT NULL DEFAULT '-infinity',
    delay double precision NOT NULL DEFAULT 0,  -- with Crawl-delay
    inherited_at timestamptz,  -- `ready_at` as its holder found it
    ready_at timestamptz NOT NULL DEFAULT '-infinity',  -- for the next holder's first request
    PRIMARY KEY (key, crawl)
) WITH (fillfactor = 70);
