-- Revisions with large templates, whose allocations are stored without the text that they inherit. All generations of
-- the read models share these rows. Restoring an older dump over the database leaves the table in place.
CREATE TABLE IF NOT EXISTS allocation_revisions (
    id uuid PRIMARY KEY,
    -- Of the last allocation that refers to the row.
    position bigint NOT NULL,
    body text NOT NULL
);
