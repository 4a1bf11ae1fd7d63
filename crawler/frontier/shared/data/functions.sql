-- Each step that takes a lock is one call, so a worker that is paused or cut off holds no lock.

-- A URL can be longer than an index entry.
CREATE FUNCTION pagekin.key_of(name text) RETURNS uuid LANGUAGE sql STABLE
AS $$ SELECT encode(substr(sha256(convert_to(name, 'UTF8')), 1, 16), 'hex')::uuid $$;

CREATE FUNCTION pagekin.in_seconds(seconds double precision) RETURNS timestamptz LANGUAGE sql STABLE
AS $$ SELECT now() + least(seconds, 1e10) * interval '1 second' $$;

CREATE FUNCTION pagekin.seconds_to(moment timestamptz) RETURNS double precision LANGUAGE sql STABLE
AS $$ SELECT extract(epoch FROM greatest(moment, now()) - now())::double precision $$;

CREATE VIEW pagekin.live_workers AS
SELECT workers.* FROM pagekin.workers JOIN pagekin.crawls ON crawls.id = workers.crawl
WHERE session IS NOT NULL AND seen_at > pagekin.in_seconds(-lease);

-- Create the crawl, or change its terms if no other worker is at it. Returns how it stood before.
CREATE FUNCTION pagekin.agree(_name text, _token text, _terms jsonb, _workspace text)
RETURNS json LANGUAGE plpgsql AS $$
DECLARE
    _crawl pagekin.crawls;
    _running boolean;
BEGIN
    INSERT INTO pagekin.crawls (name, token, terms) VALUES (_name, _token, _terms) ON CONFLICT DO NOTHING;
    SELECT * INTO _crawl FROM pagekin.crawls WHERE name = _name FOR UPDATE;
    _running := coalesce(_crawl.starting_until > now(), false)
        OR EXISTS (SELECT FROM pagekin.live_workers WHERE crawl = _crawl.id AND workspace != _workspace);
    IF NOT _running THEN
        UPDATE pagekin.crawls SET terms = _terms, starting_until = pagekin.in_seconds(10) WHERE id = _crawl.id;
        -- One that has gone silent must enter again, and so meets the new terms.
        UPDATE pagekin.workers SET session = NULL WHERE crawl = _crawl.id AND _crawl.terms != _terms;
    END IF;
    RETURN json_build_object('id', _crawl.id, 'terms', _crawl.terms, 'running', _running);
END $$;

-- Begin a worker's session. `_calm` is how long a lease that this server never heard of may still be in use.
CREATE FUNCTION pagekin.enter(
    _name text, _token text, _terms jsonb, _calm double precision, _is_new boolean,
    _workspace text, _worker_name text, _machine text, _folder text, _session text
) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
    -- A server can lose commits only by being replaced or restarted, and either changes this.
    _server text := extract(epoch FROM pg_postmaster_start_time());
    _crawl pagekin.crawls;
    _worker pagekin.workers;
    _is_in_same_place boolean;
BEGIN
    INSERT INTO pagekin.crawls (name, token, terms) VALUES (_name, _token, _terms) ON CONFLICT DO NOTHING;
    SELECT * INTO _crawl FROM pagekin.crawls WHERE name = _name FOR UPDATE;
    IF _crawl.terms != _terms OR (_crawl.token != _token AND NOT _is_new) THEN
        RETURN json_build_object('token', _crawl.token, 'terms', _crawl.terms);
    END IF;
    IF _crawl.history->-1->>0 IS DISTINCT FROM _server THEN
        UPDATE pagekin.crawls SET
            history = history || jsonb_build_array(jsonb_build_array(_server, version, _session)),
            calm_at = CASE WHEN history != '[]' OR NOT _is_new THEN pagekin.in_seconds(_calm) END
        WHERE id = _crawl.id;
    END IF;
    UPDATE pagekin.crawls SET starting_until = NULL WHERE id = _crawl.id RETURNING * INTO _crawl;
    _is_in_same_place := EXISTS (
        SELECT FROM pagekin.workers
        WHERE (crawl, workspace, machine, folder) = (_crawl.id, _workspace, _machine, _folder)
    );
    INSERT INTO pagekin.workers (crawl, workspace, name, machine, folder, session)
    VALUES (_crawl.id, _workspace, _worker_name, _machine, _folder, _session)
    ON CONFLICT (crawl, workspace) DO UPDATE SET
        machine = _machine, folder = _folder, session = _session, seen_at = now()
    RETURNING * INTO _worker;
    RETURN json_build_object(
        'token', _crawl.token, 'terms', _crawl.terms, 'crawl', _crawl.id, 'history', _crawl.history,
        'worker', _worker.id, 'acknowledged', _worker.acknowledged, 'is_in_same_place', _is_in_same_place
    );
END $$;

-- Merge a worker's changes; sending them twice does no harm. Events are those of journal.py: 0 found,
-- 1 doubted, 2 visited. A page that one worker has stored is changed by no other.
CREATE FUNCTION pagekin.merge(_crawl integer, _worker integer, _changes json, _failed text[])
RETURNS void LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
DECLARE
    _version bigint;
    _max_depth numeric;
BEGIN
    SELECT version, max_depth INTO _version, _max_depth
    FROM pagekin.crawls WHERE id = _crawl FOR UPDATE;
    WITH sent AS MATERIALIZED (
        SELECT pagekin.key_of(url) AS key, * FROM json_to_recordset(_changes) AS (
            event integer, url text, host text, depth integer, kind integer, hops integer, suspect integer,
            in_sitemap integer, outcome text, status integer, detail text, redirect text
        )
    ), changed AS MATERIALIZED (
        SELECT
            sent.key, _version + row_number() OVER () AS version, sent.url, sent.host, best.depth, best.kind,
            CASE WHEN wins OR was.key IS NULL THEN sent.hops ELSE was.hops END AS hops,
            coalesce(was.suspect, sent.suspect) AS suspect,
            greatest(was.in_sitemap, sent.in_sitemap) AS in_sitemap,
            nullif(
                CASE WHEN wins THEN sent.outcome ELSE was.outcome END,
                CASE WHEN best.depth <= _max_depth THEN 'beyond_max_depth' END  -- a shorter way was found
            ) AS outcome,
            CASE WHEN wins THEN sent.status ELSE was.status END AS status,
            CASE WHEN wins THEN sent.detail ELSE was.detail END AS detail,
            CASE WHEN wins THEN sent.redirect ELSE was.redirect END AS redirect,
            CASE WHEN wins THEN _worker ELSE was.worker END AS worker,
            was.key IS NULL AS is_new, was.outcome AS old_outcome, was.kind AS old_kind
        FROM sent
        LEFT JOIN LATERAL (SELECT * FROM pagekin.urls WHERE key = sent.key AND crawl = _crawl LIMIT 1) was ON true
        CROSS JOIN LATERAL (SELECT
            event = 2 AND (was.outcome IS DISTINCT FROM 'stored' OR was.worker = _worker) AS wins,
            least(was.depth, sent.depth) AS depth,
            coalesce(nullif(was.kind, 2), sent.kind) AS kind  -- 2 is a guessed sitemap
        ) best
        WHERE was.key IS NULL OR event > 0
            OR best.depth < was.depth OR best.kind != was.kind OR sent.in_sitemap > was.in_sitemap
    ), urls_written AS (
        INSERT INTO pagekin.urls SELECT
            _crawl, key, version, url, host, depth, kind, hops, suspect, in_sitemap, outcome, status, detail,
            redirect, worker
        FROM changed
        ON CONFLICT (key, crawl) DO UPDATE SET
            version = excluded.version, depth = excluded.depth, kind = excluded.kind, hops = excluded.hops,
            in_sitemap = excluded.in_sitemap, outcome = excluded.outcome, status = excluded.status,
            detail = excluded.detail, redirect = excluded.redirect, worker = excluded.worker
    ), gains AS MATERIALIZED (
        SELECT
            pagekin.key_of(host) AS key, host, min(version) AS first_version, count(*) AS versions,
            count(*) FILTER (WHERE is_new) AS urls,
            count(*) FILTER (WHERE outcome IS NULL)
                - count(*) FILTER (WHERE old_outcome IS NULL AND NOT is_new) AS queued,
            count(*) FILTER (WHERE outcome = 'stored') - count(*) FILTER (WHERE old_outcome = 'stored') AS stored,
            count(*) FILTER (WHERE outcome = ANY (_failed) AND kind != 2)
                - count(*) FILTER (WHERE old_outcome = ANY (_failed) AND old_kind != 2) AS errors
        FROM changed GROUP BY host
    ), hosts_written AS (
        INSERT INTO pagekin.hosts SELECT _crawl, key, host, first_version, queued FROM gains
        ON CONFLICT (key, crawl) DO UPDATE SET queued = hosts.queued + excluded.queued
        RETURNING key, first_version > _version AS is_new, queued AS now_queued
    ), leases_written AS (
        INSERT INTO pagekin.leases (crawl, key) SELECT _crawl, key FROM hosts_written WHERE is_new
    ), gain AS (
        SELECT
            sum(versions) AS versions, sum(urls) AS urls, sum(queued) AS queued, sum(stored) AS stored,
            sum(errors) AS errors, sum(is_new::integer) AS hosts,
            sum((now_queued > 0)::integer - (now_queued > queued)::integer) AS hosts_with_work
        FROM gains JOIN hosts_written USING (key) HAVING count(*) > 0
    ), worker_written AS (
        UPDATE pagekin.workers SET stored = workers.stored + gain.stored FROM gain WHERE id = _worker
    )
    UPDATE pagekin.crawls SET
        version = version + gain.versions, urls = crawls.urls + gain.urls,
        queued = crawls.queued + gain.queued, stored = crawls.stored + gain.stored,
        errors = crawls.errors + gain.errors, hosts = crawls.hosts + gain.hosts,
        hosts_with_work = crawls.hosts_with_work + gain.hosts_with_work
    FROM gain WHERE id = _crawl;
END $$;

-- Returns the worker's session. Nothing is changed unless that is `_session`.
CREATE FUNCTION pagekin.push(
    _crawl integer, _worker integer, _session text, _changes json, _failed text[], _through bigint
) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM pagekin.crawls WHERE id = _crawl FOR UPDATE;
    UPDATE pagekin.workers SET acknowledged = _through, seen_at = now() WHERE id = _worker AND session = _session;
    IF FOUND THEN
        PERFORM pagekin.merge(_crawl, _worker, _changes, _failed);
    END IF;
    RETURN (SELECT session FROM pagekin.workers WHERE id = _worker);
END $$;

-- Queue again those of the next URLs after version `_after` that have one of `_outcomes`, from `_worker` if
-- that is given. Returns how many, and the last version looked at.
CREATE FUNCTION pagekin.requeue(
    _crawl integer, _worker integer, _outcomes text[], _failed text[], _after bigint, _limit integer
) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
    _changes json;
    _last bigint;
BEGIN
    PERFORM FROM pagekin.crawls WHERE id = _crawl FOR UPDATE;
    SELECT max(version), coalesce(json_agg(json_build_object(
        'event', 2, 'url', url, 'host', host, 'depth', depth, 'kind', kind, 'hops', hops
    )) FILTER (WHERE outcome = ANY (_outcomes) AND (_worker IS NULL OR worker = _worker)), '[]')
    INTO _last, _changes
    FROM (
        SELECT * FROM pagekin.urls WHERE crawl = _crawl AND version > 0 AND version > _after
        ORDER BY version LIMIT _limit
    ) next;
    PERFORM pagekin.merge(_crawl, _worker, _changes, _failed);
    RETURN json_build_array(json_array_length(_changes), _last);
END $$;

-- Set a worker's part of --max-pages to the `_held` it has, and up to `_more` if there is that much.
CREATE FUNCTION pagekin.reserve(_crawl integer, _worker integer, _held bigint, _more bigint)
RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    _left numeric;
    _workers integer;
    _reserved bigint;
BEGIN
    SELECT max_pages - stored INTO _left FROM pagekin.crawls WHERE id = _crawl FOR UPDATE;
    SELECT _left - coalesce(sum(reserved), 0), count(*) + 1 INTO _left, _workers
    FROM pagekin.live_workers WHERE crawl = _crawl AND id != _worker;
    _reserved := greatest(0, least(_left, _held + least(_more, greatest(0, ceil((_left - _held) / _workers)))));
    UPDATE pagekin.workers SET reserved = _reserved, seen_at = now() WHERE id = _worker;
    RETURN _reserved;
END $$;

-- `_rests` has the seconds that are left of each host's pause.
CREATE FUNCTION pagekin.note_rests(_crawl integer, _rests json) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM pagekin.crawls WHERE id = _crawl FOR UPDATE;
    UPDATE pagekin.hosts SET rest_until = greatest(rest_until, pagekin.in_seconds(rest.value::double precision))
    FROM json_each_text(_rests) rest WHERE hosts.key = pagekin.key_of(rest.key) AND crawl = _crawl;
END $$;

-- For an operator: remove a crawl from the database. The workers' workspaces keep their pages.
CREATE FUNCTION pagekin.drop_crawl(_name text) RETURNS void LANGUAGE sql AS $$
    WITH dropped AS (DELETE FROM pagekin.crawls WHERE name = _name RETURNING id),
        workers AS (DELETE FROM pagekin.workers USING dropped WHERE crawl = dropped.id),
        hosts AS (DELETE FROM pagekin.hosts USING dropped WHERE crawl = dropped.id),
        leases AS (DELETE FROM pagekin.leases USING dropped WHERE crawl = dropped.id)
    DELETE FROM pagekin.urls USING dropped WHERE crawl = dropped.id
$$;
