-- pg_dump --no-owner --inserts of what keeptest.WriteSample wrote in format version 1. Never regenerate it.
CREATE TABLE public.spanseal_alarms (
    due bigint NOT NULL,
    id bigint NOT NULL,
    queue smallint NOT NULL,
    threads bytea NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='200', autovacuum_vacuum_cost_limit='2000', vacuum_index_cleanup='on', toast.autovacuum_vacuum_scale_factor='0.02', toast.autovacuum_vacuum_threshold='200');
ALTER TABLE ONLY public.spanseal_alarms ALTER COLUMN threads SET STATISTICS 0;
ALTER TABLE ONLY public.spanseal_alarms ALTER COLUMN threads SET STORAGE EXTERNAL;
ALTER TABLE public.spanseal_alarms ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.spanseal_alarms_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.spanseal_outbox (
    id bigint NOT NULL,
    created bigint NOT NULL,
    events integer NOT NULL,
    body bytea NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='50', autovacuum_vacuum_cost_limit='2000');
ALTER TABLE ONLY public.spanseal_outbox ALTER COLUMN body SET STATISTICS 0;
ALTER TABLE ONLY public.spanseal_outbox ALTER COLUMN body SET STORAGE EXTERNAL;
ALTER TABLE public.spanseal_outbox ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.spanseal_outbox_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.spanseal_rows (
    thread bytea NOT NULL,
    slot bytea NOT NULL,
    value bytea
)
WITH (autovacuum_vacuum_scale_factor='0.05', autovacuum_vacuum_threshold='1000', autovacuum_vacuum_cost_limit='2000', toast.autovacuum_vacuum_scale_factor='0.05');
ALTER TABLE ONLY public.spanseal_rows ALTER COLUMN thread SET STATISTICS 0;
ALTER TABLE ONLY public.spanseal_rows ALTER COLUMN slot SET STATISTICS 0;
ALTER TABLE ONLY public.spanseal_rows ALTER COLUMN value SET STATISTICS 0;
CREATE TABLE public.spanseal_state (
    single boolean DEFAULT true NOT NULL,
    version integer NOT NULL,
    key_id text NOT NULL,
    CONSTRAINT spanseal_state_single_check CHECK (single)
);
CREATE TABLE public.spanseal_tally (
    second bigint NOT NULL,
    threads bigint NOT NULL,
    writer integer NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='200', autovacuum_vacuum_cost_limit='2000', fillfactor='50');
INSERT INTO public.spanseal_alarms OVERRIDING SYSTEM VALUE VALUES (1800000020000000000, 2, 0, '\xcd2662154e6d76b2b2b92e70c0cac3cc000000000000000000000002cd04a4754498e06db5a13c5f371f1f04000000000000000000000001');
INSERT INTO public.spanseal_alarms OVERRIDING SYSTEM VALUE VALUES (1800000030000000000, 3, 1, '\xcd2662154e6d76b2b2b92e70c0cac3cc000000000000000000000001');
INSERT INTO public.spanseal_outbox OVERRIDING SYSTEM VALUE VALUES (1, 1800000001000000000, 2, '\x28b52ffd04003100006576656e7473cbbf9891');
INSERT INTO public.spanseal_rows VALUES ('\xcd04a4754498e06db5a13c5f371f1f04000000000000000000000001', '\x66616374', '\x7468726565');
INSERT INTO public.spanseal_rows VALUES ('\xcd2662154e6d76b2b2b92e70c0cac3cc000000000000000000000001', '\x66616374', '\x6f6e65');
INSERT INTO public.spanseal_rows VALUES ('\xcd2662154e6d76b2b2b92e70c0cac3cc000000000000000000000001', '\x68656164', '\x666f7572');
INSERT INTO public.spanseal_state VALUES (true, 1, 'key-1');
INSERT INTO public.spanseal_tally VALUES (1800000020, 2, 0);
SELECT pg_catalog.setval('public.spanseal_alarms_id_seq', 3, true);
SELECT pg_catalog.setval('public.spanseal_outbox_id_seq', 1, true);
ALTER TABLE ONLY public.spanseal_alarms
    ADD CONSTRAINT spanseal_alarms_pkey PRIMARY KEY (queue, due, id);
ALTER TABLE ONLY public.spanseal_outbox
    ADD CONSTRAINT spanseal_outbox_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.spanseal_rows
    ADD CONSTRAINT spanseal_rows_pkey PRIMARY KEY (thread, slot);
ALTER TABLE ONLY public.spanseal_state
    ADD CONSTRAINT spanseal_state_pkey PRIMARY KEY (single);
ALTER TABLE ONLY public.spanseal_tally
    ADD CONSTRAINT spanseal_tally_pkey PRIMARY KEY (second, writer);
