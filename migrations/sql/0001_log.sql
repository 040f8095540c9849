-- The one row that every writer locks. A sequence would give positions that are neither dense nor
-- in commit order, and a reader of "position > cursor" would then miss events.
CREATE TABLE log_head (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    position bigint NOT NULL,
    hash bytea NOT NULL,
    -- Rises when positions are reused, as after a restore.
    epoch integer NOT NULL,
    -- The newest event schema that may be written.
    format_level integer NOT NULL,
    -- Events up to this position have a partition to go into.
    partitioned_to bigint NOT NULL,
    partition_size bigint NOT NULL CHECK (partition_size > 0)
) WITH (fillfactor = 10);

INSERT INTO log_head VALUES (true, 0, decode(repeat('00', 32), 'hex'), 1, 1, 0, 10000000);

CREATE TABLE events (
    position bigint PRIMARY KEY,
    epoch integer NOT NULL,
    time timestamptz NOT NULL,
    type text COLLATE "C" NOT NULL,
    actor text COLLATE "C" NOT NULL,
    namespace text COLLATE "C",
    fleet text COLLATE "C",
    cluster text COLLATE "C",
    server text COLLATE "C",
    allocation uuid,
    -- The whole record as JSON. It is text because jsonb would not keep the bytes that were hashed.
    payload text NOT NULL,
    -- SHA-256 of the previous event's hash followed by this payload.
    hash bytea NOT NULL
) PARTITION BY RANGE (position);

CREATE INDEX events_by_server ON events (server, position) WHERE server IS NOT NULL;
CREATE INDEX events_by_fleet ON events (fleet, position) WHERE fleet IS NOT NULL;
CREATE INDEX events_by_type ON events (type, position);

-- Called with the head locked. Attaching, unlike PARTITION OF, does not wait for readers.
CREATE FUNCTION partition_events_to(last_position bigint) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    head log_head;
    part text;
BEGIN
    LOOP
        SELECT * INTO head FROM log_head;
        EXIT WHEN head.partitioned_to >= last_position;
        part := 'events_from_' || (head.partitioned_to + 1);
        EXECUTE format('CREATE TABLE %I (LIKE events)', part);
        EXECUTE format('ALTER TABLE events ATTACH PARTITION %I FOR VALUES FROM (%s) TO (%s)',
                       part, head.partitioned_to + 1, head.partitioned_to + head.partition_size + 1);
        UPDATE log_head SET partitioned_to = partitioned_to + partition_size;
    END LOOP;
END $$;

CREATE TABLE idempotency_keys (
    -- A digest of the principal, the namespace and the key.
    key uuid PRIMARY KEY,
    -- A digest of the request.
    request uuid NOT NULL,
    outcome text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);

CREATE INDEX idempotency_keys_by_age ON idempotency_keys (created_at);

-- A cache that shortens start-up. The log alone rebuilds everything.
CREATE TABLE snapshots (
    format integer PRIMARY KEY,
    position bigint NOT NULL,
    hash bytea NOT NULL,
    objects bytea NOT NULL
);

-- Renewed and read under the head's lock. The links of a gateway whose lease is stale count as lost.
CREATE TABLE gateway_leases (
    gateway uuid PRIMARY KEY,
    renewed_at timestamptz NOT NULL
) WITH (fillfactor = 10);
