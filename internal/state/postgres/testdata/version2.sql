-- pg_dump of what statetest.WriteSample wrote in format version 2. Once that is released, never regenerate it.
CREATE FUNCTION public.spanseal_append(smallint[], bigint[], integer[], bytea, integer[], integer[]) RETURNS void
    LANGUAGE plpgsql
    AS $_$
BEGIN
    -- Logical replication copies tables and no sequences. New entries would count as done.
    IF (SELECT max(done) FROM spanseal_shards) > (SELECT last_value FROM spanseal_serial) THEN
        RAISE 'the sequence spanseal_serial is behind the tables; with setval, give it the value that it has in the database from which they were copied';
    END IF;
    PERFORM pg_advisory_xact_lock(1397772110, 'spanseal_log'::regclass::oid::integer);
    INSERT INTO spanseal_log (segment, shard, arrived, facts, data)
        SELECT (SELECT segment FROM spanseal_state), unnest($1), unnest($2), unnest($3), substr($4, unnest($5), unnest($6));
END $_$;
CREATE FUNCTION public.spanseal_begin(own_version integer, own_key_id text, patience text) RETURNS void
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION public.spanseal_lease(own_lease bigint, hold boolean) RETURNS void
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION public.spanseal_require(holds boolean, code text, message text) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
    IF holds IS NOT TRUE THEN
        RAISE USING ERRCODE = code, MESSAGE = message;
    END IF;
END $$;
CREATE FUNCTION public.spanseal_unread(lowest bigint, marks bigint[], most integer, OUT head bigint, OUT ids bigint[], OUT sizes integer[]) RETURNS record
    LANGUAGE plpgsql
    AS $$
BEGIN
    SELECT coalesce(max(id), 0) INTO head FROM spanseal_log;
    IF head > lowest THEN
        SELECT array_agg(id ORDER BY id), array_agg(size ORDER BY id) INTO ids, sizes FROM (
            SELECT id, octet_length(data) AS size FROM spanseal_log WHERE id > lowest AND id > marks[shard + 1] ORDER BY id LIMIT most) first;
    END IF;
END $$;
CREATE SEQUENCE public.spanseal_serial
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
CREATE TABLE public.spanseal_batches (
    id bigint DEFAULT nextval('public.spanseal_serial'::regclass) NOT NULL,
    created bigint NOT NULL,
    events integer NOT NULL,
    shard smallint NOT NULL,
    segment smallint NOT NULL,
    body bytea NOT NULL
)
PARTITION BY LIST (segment);
ALTER TABLE ONLY public.spanseal_batches ALTER COLUMN body SET STATISTICS 0;
ALTER TABLE ONLY public.spanseal_batches ALTER COLUMN body SET STORAGE EXTERNAL;
CREATE TABLE public.spanseal_batches_0 (
    id bigint DEFAULT nextval('public.spanseal_serial'::regclass) NOT NULL,
    created bigint NOT NULL,
    events integer NOT NULL,
    shard smallint NOT NULL,
    segment smallint NOT NULL,
    body bytea NOT NULL
)
WITH (autovacuum_enabled=off);
ALTER TABLE ONLY public.spanseal_batches_0 ALTER COLUMN body SET STATISTICS 0;
ALTER TABLE ONLY public.spanseal_batches_0 ALTER COLUMN body SET STORAGE EXTERNAL;
CREATE TABLE public.spanseal_batches_1 (
    id bigint DEFAULT nextval('public.spanseal_serial'::regclass) NOT NULL,
    created bigint NOT NULL,
    events integer NOT NULL,
    shard smallint NOT NULL,
    segment smallint NOT NULL,
    body bytea NOT NULL
)
WITH (autovacuum_enabled=off);
ALTER TABLE ONLY public.spanseal_batches_1 ALTER COLUMN body SET STATISTICS 0;
ALTER TABLE ONLY public.spanseal_batches_1 ALTER COLUMN body SET STORAGE EXTERNAL;
CREATE TABLE public.spanseal_links_1800000020 (
    key uuid NOT NULL,
    target bytea NOT NULL
);
ALTER TABLE ONLY public.spanseal_links_1800000020 ALTER COLUMN key SET STATISTICS 0;
ALTER TABLE ONLY public.spanseal_links_1800000020 ALTER COLUMN target SET STATISTICS 0;
CREATE TABLE public.spanseal_log (
    id bigint DEFAULT nextval('public.spanseal_serial'::regclass) NOT NULL,
    arrived bigint NOT NULL,
    facts integer NOT NULL,
    shard smallint NOT NULL,
    segment smallint NOT NULL,
    data bytea NOT NULL,
    CONSTRAINT spanseal_log_shard_check CHECK (((shard >= 0) AND (shard <= 31)))
)
PARTITION BY LIST (segment);
ALTER TABLE ONLY public.spanseal_log ALTER COLUMN data SET STATISTICS 0;
ALTER TABLE ONLY public.spanseal_log ALTER COLUMN data SET STORAGE EXTERNAL;
CREATE TABLE public.spanseal_log_0 (
    id bigint DEFAULT nextval('public.spanseal_serial'::regclass) NOT NULL,
    arrived bigint NOT NULL,
    facts integer NOT NULL,
    shard smallint NOT NULL,
    segment smallint NOT NULL,
    data bytea NOT NULL,
    CONSTRAINT spanseal_log_shard_check CHECK (((shard >= 0) AND (shard <= 31)))
)
WITH (autovacuum_enabled=off, toast_tuple_target='8160');
ALTER TABLE ONLY public.spanseal_log_0 ALTER COLUMN data SET STATISTICS 0;
ALTER TABLE ONLY public.spanseal_log_0 ALTER COLUMN data SET STORAGE EXTERNAL;
CREATE TABLE public.spanseal_log_1 (
    id bigint DEFAULT nextval('public.spanseal_serial'::regclass) NOT NULL,
    arrived bigint NOT NULL,
    facts integer NOT NULL,
    shard smallint NOT NULL,
    segment smallint NOT NULL,
    data bytea NOT NULL,
    CONSTRAINT spanseal_log_shard_check CHECK (((shard >= 0) AND (shard <= 31)))
)
WITH (autovacuum_enabled=off, toast_tuple_target='8160');
ALTER TABLE ONLY public.spanseal_log_1 ALTER COLUMN data SET STATISTICS 0;
ALTER TABLE ONLY public.spanseal_log_1 ALTER COLUMN data SET STORAGE EXTERNAL;
CREATE TABLE public.spanseal_partitions (
    expires bigint NOT NULL,
    kind text NOT NULL,
    purged timestamp with time zone,
    purged_file oid,
    CONSTRAINT spanseal_partitions_kind_check CHECK ((kind = ANY (ARRAY['rows'::text, 'links'::text])))
);
CREATE UNLOGGED TABLE public.spanseal_replicas (
    id bigint NOT NULL,
    lease bigint,
    deadline timestamp with time zone NOT NULL,
    read bigint DEFAULT 0 NOT NULL,
    home oid NOT NULL
)
WITH (fillfactor='10');
CREATE TABLE public.spanseal_rows_1800000010 (
    key uuid NOT NULL,
    value bytea NOT NULL
)
WITH (toast_tuple_target='8160');
ALTER TABLE ONLY public.spanseal_rows_1800000010 ALTER COLUMN key SET STATISTICS 0;
ALTER TABLE ONLY public.spanseal_rows_1800000010 ALTER COLUMN value SET STATISTICS 0;
ALTER TABLE ONLY public.spanseal_rows_1800000010 ALTER COLUMN value SET STORAGE EXTERNAL;
CREATE TABLE public.spanseal_rows_1800000020 (
    key uuid NOT NULL,
    value bytea NOT NULL
)
WITH (toast_tuple_target='8160');
ALTER TABLE ONLY public.spanseal_rows_1800000020 ALTER COLUMN key SET STATISTICS 0;
ALTER TABLE ONLY public.spanseal_rows_1800000020 ALTER COLUMN value SET STATISTICS 0;
ALTER TABLE ONLY public.spanseal_rows_1800000020 ALTER COLUMN value SET STORAGE EXTERNAL;
CREATE TABLE public.spanseal_shards (
    shard smallint NOT NULL,
    lease bigint,
    done bigint DEFAULT 0 NOT NULL,
    horizon bigint DEFAULT 0 NOT NULL,
    checkpoint bytea
)
WITH (fillfactor='20');
CREATE TABLE public.spanseal_state (
    single boolean DEFAULT true NOT NULL,
    version integer NOT NULL,
    key_id text NOT NULL,
    segment smallint DEFAULT 0 NOT NULL,
    rotated timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT spanseal_state_single_check CHECK (single)
);
ALTER TABLE ONLY public.spanseal_batches ATTACH PARTITION public.spanseal_batches_0 FOR VALUES IN ('0');
ALTER TABLE ONLY public.spanseal_batches ATTACH PARTITION public.spanseal_batches_1 FOR VALUES IN ('1');
ALTER TABLE ONLY public.spanseal_log ATTACH PARTITION public.spanseal_log_0 FOR VALUES IN ('0');
ALTER TABLE ONLY public.spanseal_log ATTACH PARTITION public.spanseal_log_1 FOR VALUES IN ('1');
INSERT INTO public.spanseal_batches_0 VALUES (3, 1800000003000000000, 2, 0, 0, '\x28b52ffd04003100006576656e7473cbbf9891');
INSERT INTO public.spanseal_links_1800000020 VALUES ('0186b273-ff34-fce1-9d6b-804eff5a3f57', '\x02735e3a265e16eee03f59718b9b5d03');
INSERT INTO public.spanseal_log_0 VALUES (1, 1800000001000000000, 1, 1, 0, '\x646f6e65');
INSERT INTO public.spanseal_log_0 VALUES (2, 1800000002000000001, 3, 2, 0, '\x77616974696e67');
INSERT INTO public.spanseal_partitions VALUES (1800000010, 'rows', NULL, NULL);
INSERT INTO public.spanseal_partitions VALUES (1800000020, 'rows', NULL, NULL);
INSERT INTO public.spanseal_partitions VALUES (1800000020, 'links', NULL, NULL);
INSERT INTO public.spanseal_replicas VALUES (3155091269600017652, 535204640430610515, '2027-01-04 17:18:13.768087+00', 1, 16397);
INSERT INTO public.spanseal_rows_1800000010 VALUES ('0186b273-ff34-fce1-9d6b-804eff5a3f57', '\x7265706c61636564');
INSERT INTO public.spanseal_rows_1800000010 VALUES ('02735e3a-265e-16ee-e03f-59718b9b5d03', '\x74776f');
INSERT INTO public.spanseal_rows_1800000020 VALUES ('0186b273-ff34-fce1-9d6b-804eff5a3f57', '\x6f6e65');
INSERT INTO public.spanseal_shards VALUES (1, 535204640430610515, 1, 0, NULL);
INSERT INTO public.spanseal_shards VALUES (2, 535204640430610515, 1, 0, NULL);
INSERT INTO public.spanseal_shards VALUES (3, 535204640430610515, 1, 0, NULL);
INSERT INTO public.spanseal_shards VALUES (4, 535204640430610515, 1, 0, NULL);
INSERT INTO public.spanseal_shards VALUES (5, 535204640430610515, 1, 0, NULL);
INSERT INTO public.spanseal_shards VALUES (6, 535204640430610515, 1, 0, NULL);
INSERT INTO public.spanseal_shards VALUES (7, 535204640430610515, 1, 0, NULL);
INSERT INTO public.spanseal_shards VALUES (8, 535204640430610515, 1, 0, NULL);
INSERT INTO public.spanseal_shards VALUES (9, 535204640430610515, 1, 0, NULL);
INSERT INTO public.spanseal_shards VALUES (10, 535204640430610515, 1, 0, NULL);
INSERT INTO public.spanseal_shards VALUES (11, 535204640430610515, 1, 0, NULL);
INSERT INTO public.spanseal_shards VALUES (12, 535204640430610515, 1, 0, NULL);
INSERT INTO public.spanseal_shards VALUES (13, 535204640430610515, 1, 0, NULL);
INSERT INTO public.spanseal_shards VALUES (14, 535204640430610515, 1, 0, NULL);
INSERT INTO public.spanseal_shards VALUES (15, 535204640430610515, 1, 0, NULL);
INSERT INTO public.spanseal_shards VALUES (16, 535204640430610515, 1, 0, NULL);
INSERT INTO public.spanseal_shards VALUES (17, 535204640430610515, 1, 0, NULL);
INSERT INTO public.spanseal_shards VALUES (18, 535204640430610515, 1, 0, NULL);
INSERT INTO public.spanseal_shards VALUES (19, 535204640430610515, 1, 0, NULL);
INSERT INTO public.spanseal_shards VALUES (20, 535204640430610515, 1, 0, NULL);
INSERT INTO public.spanseal_shards VALUES (21, 535204640430610515, 1, 0, NULL);
INSERT INTO public.spanseal_shards VALUES (22, 535204640430610515, 1, 0, NULL);
INSERT INTO public.spanseal_shards VALUES (23, 535204640430610515, 1, 0, NULL);
INSERT INTO public.spanseal_shards VALUES (24, 535204640430610515, 1, 0, NULL);
INSERT INTO public.spanseal_shards VALUES (25, 535204640430610515, 1, 0, NULL);
INSERT INTO public.spanseal_shards VALUES (26, 535204640430610515, 1, 0, NULL);
INSERT INTO public.spanseal_shards VALUES (27, 535204640430610515, 1, 0, NULL);
INSERT INTO public.spanseal_shards VALUES (28, 535204640430610515, 1, 0, NULL);
INSERT INTO public.spanseal_shards VALUES (29, 535204640430610515, 1, 0, NULL);
INSERT INTO public.spanseal_shards VALUES (30, 535204640430610515, 1, 0, NULL);
INSERT INTO public.spanseal_shards VALUES (0, 535204640430610515, 1, 0, '\x636865636b706f696e74');
INSERT INTO public.spanseal_shards VALUES (31, 535204640430610515, 1, 0, NULL);
INSERT INTO public.spanseal_state VALUES (true, 2, 'key-1', 0, '2027-01-04 17:17:13.544457+00');
SELECT pg_catalog.setval('public.spanseal_serial', 3, true);
ALTER TABLE ONLY public.spanseal_batches
    ADD CONSTRAINT spanseal_batches_pkey PRIMARY KEY (id, segment);
ALTER TABLE ONLY public.spanseal_batches_0
    ADD CONSTRAINT spanseal_batches_0_pkey PRIMARY KEY (id, segment);
ALTER TABLE ONLY public.spanseal_batches_1
    ADD CONSTRAINT spanseal_batches_1_pkey PRIMARY KEY (id, segment);
ALTER TABLE ONLY public.spanseal_links_1800000020
    ADD CONSTRAINT spanseal_links_1800000020_pkey PRIMARY KEY (key, target);
ALTER TABLE ONLY public.spanseal_partitions
    ADD CONSTRAINT spanseal_partitions_pkey PRIMARY KEY (expires, kind);
ALTER TABLE ONLY public.spanseal_replicas
    ADD CONSTRAINT spanseal_replicas_lease_key UNIQUE (lease);
ALTER TABLE ONLY public.spanseal_replicas
    ADD CONSTRAINT spanseal_replicas_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.spanseal_rows_1800000010
    ADD CONSTRAINT spanseal_rows_1800000010_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.spanseal_rows_1800000020
    ADD CONSTRAINT spanseal_rows_1800000020_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.spanseal_shards
    ADD CONSTRAINT spanseal_shards_pkey PRIMARY KEY (shard);
ALTER TABLE ONLY public.spanseal_state
    ADD CONSTRAINT spanseal_state_pkey PRIMARY KEY (single);
CREATE INDEX spanseal_log_id_idx ON ONLY public.spanseal_log USING btree (id);
CREATE INDEX spanseal_log_0_id_idx ON public.spanseal_log_0 USING btree (id);
CREATE INDEX spanseal_log_1_id_idx ON public.spanseal_log_1 USING btree (id);
ALTER INDEX public.spanseal_batches_pkey ATTACH PARTITION public.spanseal_batches_0_pkey;
ALTER INDEX public.spanseal_batches_pkey ATTACH PARTITION public.spanseal_batches_1_pkey;
ALTER INDEX public.spanseal_log_id_idx ATTACH PARTITION public.spanseal_log_0_id_idx;
ALTER INDEX public.spanseal_log_id_idx ATTACH PARTITION public.spanseal_log_1_id_idx;
