-- Times are nanoseconds since 1970, by the replicas' clocks. No plan depends on
-- statistics, so none are gathered for wide columns. What is stored EXTERNAL is
-- hashes, or is compressed already.

-- One row.
CREATE TABLE spanseal_state (
    single  boolean PRIMARY KEY DEFAULT true CHECK (single),
    version integer NOT NULL,
    key_id  text NOT NULL
);

CREATE TABLE spanseal_rows (
    thread bytea NOT NULL,
    slot   bytea NOT NULL,
    value  bytea, -- NULL only inside the transaction that deletes the row
    PRIMARY KEY (thread, slot)
) WITH (
    autovacuum_vacuum_scale_factor = 0.05, autovacuum_vacuum_threshold = 1000,
    autovacuum_vacuum_cost_limit = 2000, toast.autovacuum_vacuum_scale_factor = 0.05
);
ALTER TABLE spanseal_rows
    ALTER thread SET STATISTICS 0, ALTER slot SET STATISTICS 0, ALTER value SET STATISTICS 0;

-- The next three are queues: nearly all that they ever held is dead, so they
-- are vacuumed at each chance, whatever their size.
CREATE TABLE spanseal_alarms (
    due     bigint NOT NULL,
    id      bigint GENERATED ALWAYS AS IDENTITY,
    queue   smallint NOT NULL,
    threads bytea NOT NULL,
    PRIMARY KEY (queue, due, id)
) WITH (
    autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 200,
    autovacuum_vacuum_cost_limit = 2000, vacuum_index_cleanup = on,
    toast.autovacuum_vacuum_scale_factor = 0.02, toast.autovacuum_vacuum_threshold = 200
);
ALTER TABLE spanseal_alarms ALTER threads SET STORAGE EXTERNAL, ALTER threads SET STATISTICS 0;

-- How many threads the sealing alarms of each second name. Each connection adds
-- to rows of its own, and sweeps fold them into those of writer 0.
CREATE TABLE spanseal_tally (
    second  bigint NOT NULL,
    threads bigint NOT NULL,
    writer  integer NOT NULL,
    PRIMARY KEY (second, writer)
) WITH (
    autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 200,
    autovacuum_vacuum_cost_limit = 2000, fillfactor = 50
);

CREATE TABLE spanseal_outbox (
    id      bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    created bigint NOT NULL,
    events  integer NOT NULL,
    body    bytea NOT NULL -- Zstandard
) WITH (
    autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 50,
    autovacuum_vacuum_cost_limit = 2000
);
ALTER TABLE spanseal_outbox ALTER body SET STORAGE EXTERNAL, ALTER body SET STATISTICS 0;
