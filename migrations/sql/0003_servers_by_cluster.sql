-- A server's cluster. The projector fills it in when it rebuilds the read models for their new format.
ALTER TABLE objects ADD COLUMN cluster text COLLATE "C";
