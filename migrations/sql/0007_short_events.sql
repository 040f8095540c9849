-- A payload may now be an array of what the row's other columns lack: see eventlog/src/stored_event.rs.
CREATE OR REPLACE VIEW stadion_events AS
SELECT position, time, type, actor,
       coalesce(payload::jsonb ->> 1, payload::jsonb #>> '{actor,role}') AS actor_role,
       namespace, fleet, cluster, server, allocation,
       data ->> 'matchId' AS match_id,
       payload::jsonb #>> '{cause,traceId}' AS trace_id,
       CASE WHEN type LIKE 'Autoscaler%' THEN data - 'spec'
            ELSE data #- '{revision,template}' #- '{origin,standalone,template}'
       END AS data
FROM events, LATERAL (SELECT coalesce(payload::jsonb -> 5, payload::jsonb #> '{event,data}') AS data) AS event
WHERE type NOT LIKE 'Token%' AND type NOT LIKE 'Webhook%';
