-- A generation is one whole copy of the read models. A rebuild fills a new one beside the live one.
CREATE TABLE projections (
    generation integer PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    live boolean NOT NULL,
    -- The version of the stored objects' shape.
    format integer NOT NULL,
    position bigint NOT NULL
) WITH (fillfactor = 10);

CREATE UNIQUE INDEX one_live_projection ON projections (live) WHERE live;

INSERT INTO projections (live, format, position) VALUES (true, 1, 0);

-- Fleets, game servers, clusters and tokens that exist now. No index holds a column that changes,
-- so an update stays within its page.
CREATE TABLE objects (
    generation integer NOT NULL,
    uid uuid NOT NULL,
    kind text COLLATE "C" NOT NULL,
    -- Empty for clusters and tokens.
    namespace text COLLATE "C" NOT NULL,
    name text COLLATE "C" NOT NULL,
    fleet text COLLATE "C",
    state text COLLATE "C",
    labels jsonb NOT NULL,
    body text NOT NULL,
    PRIMARY KEY (uid, generation)
) WITH (fillfactor = 70);

CREATE INDEX objects_by_name ON objects (kind, namespace, name);

CREATE TABLE allocations (
    generation integer NOT NULL,
    id uuid NOT NULL,
    position bigint NOT NULL,
    namespace text COLLATE "C" NOT NULL,
    fleet text COLLATE "C",
    server uuid NOT NULL,
    match_id text COLLATE "C",
    labels jsonb NOT NULL,
    body text NOT NULL,
    ended_at timestamptz,
    PRIMARY KEY (id, generation)
);

CREATE INDEX allocations_in_order ON allocations (namespace, position);
CREATE INDEX allocations_by_match ON allocations (match_id) WHERE match_id IS NOT NULL;
CREATE INDEX open_allocations ON allocations (server) WHERE ended_at IS NULL;
