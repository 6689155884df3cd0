-- Format 2. Times are nanoseconds since 1970 by the replicas' clocks, unless
-- their type says otherwise. No plan depends on statistics, and none are
-- gathered of content, since they would keep copies of it.

-- One row.
CREATE TABLE spanseal_state (
    single  boolean PRIMARY KEY DEFAULT true CHECK (single),
    version integer NOT NULL,
    key_id  text NOT NULL,
    segment smallint NOT NULL DEFAULT 0, -- of the log and the outbox: the one that is written
    rotated timestamptz NOT NULL DEFAULT now()
);

-- A lease is in force while it has a row here. No lease may outlive a crash, a
-- failover or a restore, as its holder would remember what the database does
-- not. The first two empty an unlogged table, and a restore changes its oid.
CREATE UNLOGGED TABLE spanseal_replicas (
    id       bigint PRIMARY KEY,
    lease    bigint UNIQUE,
    deadline timestamptz NOT NULL,
    read     bigint NOT NULL DEFAULT 0, -- the last id in the log that the lease has read
    home     oid NOT NULL
) WITH (fillfactor = 10);

CREATE TABLE spanseal_shards (
    shard      smallint PRIMARY KEY,
    lease      bigint,
    done       bigint NOT NULL DEFAULT 0, -- the last id in the log that is not needed
    horizon    bigint NOT NULL DEFAULT 0, -- seconds
    checkpoint bytea
) WITH (fillfactor = 20);
INSERT INTO spanseal_shards SELECT generate_series(0, 31);

CREATE SEQUENCE spanseal_serial;

CREATE TABLE spanseal_log (
    id      bigint NOT NULL DEFAULT nextval('spanseal_serial'),
    arrived bigint NOT NULL,
    facts   integer NOT NULL,
    shard   smallint NOT NULL CHECK (shard BETWEEN 0 AND 31),
    segment smallint NOT NULL,
    data    bytea NOT NULL
) PARTITION BY LIST (segment);
CREATE INDEX ON spanseal_log (id);
ALTER TABLE spanseal_log ALTER data SET STORAGE EXTERNAL;
CREATE TABLE spanseal_log_0 PARTITION OF spanseal_log FOR VALUES IN (0) WITH (autovacuum_enabled = off, toast_tuple_target = 8160);
CREATE TABLE spanseal_log_1 PARTITION OF spanseal_log FOR VALUES IN (1) WITH (autovacuum_enabled = off, toast_tuple_target = 8160);
ALTER TABLE spanseal_log ALTER data SET STATISTICS 0;

-- The holder of a batch's shard delivers it, whatever shards its events are of.
CREATE TABLE spanseal_batches (
    id      bigint NOT NULL DEFAULT nextval('spanseal_serial'),
    created bigint NOT NULL,
    events  integer NOT NULL,
    shard   smallint NOT NULL,
    segment smallint NOT NULL,
    body    bytea NOT NULL, -- Zstandard
    PRIMARY KEY (id, segment)
) PARTITION BY LIST (segment);
ALTER TABLE spanseal_batches ALTER body SET STORAGE EXTERNAL;
CREATE TABLE spanseal_batches_0 PARTITION OF spanseal_batches FOR VALUES IN (0) WITH (autovacuum_enabled = off);
CREATE TABLE spanseal_batches_1 PARTITION OF spanseal_batches FOR VALUES IN (1) WITH (autovacuum_enabled = off);
ALTER TABLE spanseal_batches ALTER body SET STATISTICS 0;

-- Each row names a table spanseal_<kind>_<expires>, which is made on demand.
CREATE TABLE spanseal_partitions (
    expires     bigint NOT NULL, -- seconds
    kind        text NOT NULL CHECK (kind IN ('rows', 'links')),
    purged      timestamptz,
    purged_file oid, -- holds the bytes of purged rows, until the table is rewritten
    PRIMARY KEY (expires, kind)
);

-- With this, a transaction needs no second round trip to act on what it finds.
CREATE FUNCTION spanseal_require(holds boolean, code text, message text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF holds IS NOT TRUE THEN
        RAISE USING ERRCODE = code, MESSAGE = message;
    END IF;
END $$;

-- What nearly every transaction does is in functions, whose plans the server
-- keeps. Behind a pooler it plans any other statement anew each time.

-- The settings last for one transaction, so no default of the server or role
-- can undo them. These tables go from empty to large faster than statistics
-- follow, so the planner is left only the indexes.
CREATE FUNCTION spanseal_begin(own_version integer, own_key_id text, patience text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    identity record;
BEGIN
    SELECT version, key_id INTO identity FROM spanseal_state;
    IF (identity.version = own_version AND identity.key_id = own_key_id) IS NOT TRUE THEN
        RAISE 'the row of spanseal_state is missing or has changed'
            USING ERRCODE = 'SP003', DETAIL = coalesce(identity.version, 0), HINT = coalesce(identity.key_id, '');
    END IF;
    PERFORM
        set_config('synchronous_commit', CASE current_setting('synchronous_commit') WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END, true),
        set_config('idle_in_transaction_session_timeout', patience, true),
        set_config('application_name', 'spanseal state', true),
        set_config('plan_cache_mode', 'force_generic_plan', true),
        set_config('enable_seqscan', 'off', true),
        set_config('enable_bitmapscan', 'off', true),
        set_config('max_parallel_workers_per_gather', '0', true),
        set_config('jit', 'off', true);
END $$;

-- With hold, the lease cannot end before the transaction does, but can be renewed.
-- Without it, a transaction that only reads is spared a sync.
CREATE FUNCTION spanseal_lease(own_lease bigint, hold boolean) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF hold THEN
        PERFORM FROM spanseal_replicas WHERE lease = own_lease AND home = tableoid FOR KEY SHARE;
    ELSE
        PERFORM FROM spanseal_replicas WHERE lease = own_lease AND home = tableoid;
    END IF;
    IF NOT FOUND THEN
        RAISE 'the lease has ended' USING ERRCODE = 'SP001';
    END IF;
END $$;

-- Ids are drawn under a lock that lasts until they are visible. So they appear
-- in order, and one number says how far a shard is read, or done. The data has
-- arrived before the lock is taken, so a slow sender does not hold it.
CREATE FUNCTION spanseal_append(smallint[], bigint[], integer[], bytea, integer[], integer[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    -- Logical replication copies tables and no sequences. New entries would count as done.
    IF (SELECT max(done) FROM spanseal_shards) > (SELECT last_value FROM spanseal_serial) THEN
        RAISE 'the sequence spanseal_serial is behind the tables; with setval, give it the value that it has in the database from which they were copied';
    END IF;
    PERFORM pg_advisory_xact_lock(1397772110, 'spanseal_log'::regclass::oid::integer);
    INSERT INTO spanseal_log (segment, shard, arrived, facts, data)
        SELECT (SELECT segment FROM spanseal_state), unnest($1), unnest($2), unnest($3), substr($4, unnest($5), unnest($6));
END $$;

-- How far the log goes, and then the first entries that lie past the marks of their shards.
CREATE FUNCTION spanseal_unread(lowest bigint, marks bigint[], most integer, OUT head bigint, OUT ids bigint[], OUT sizes integer[]) LANGUAGE plpgsql AS $$
BEGIN
    SELECT coalesce(max(id), 0) INTO head FROM spanseal_log;
    IF head > lowest THEN
        SELECT array_agg(id ORDER BY id), array_agg(size ORDER BY id) INTO ids, sizes FROM (
            SELECT id, octet_length(data) AS size FROM spanseal_log WHERE id > lowest AND id > marks[shard + 1] ORDER BY id LIMIT most) first;
    END IF;
END $$;
