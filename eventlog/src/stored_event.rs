//! An event as a row stores it. The hash covers the event's payload, which is its record as JSON. Most of a server
//! event's payload repeats the row's other columns, so from format level 2 the `payload` column holds only the rest:
//!
//! ```text
//! [schema, actor's role, command, SDK call number, UUIDs, event's data]
//! ```
//!
//! The UUIDs are in Base64, in this order: the command's, the server's, and those that the event has of fleet, cluster
//! and actor's token. Stored events depend on [`Envelope`]'s text byte for byte, so it must never change. An event
//! whose payload differs from that text is stored whole.

use std::{borrow::Cow, fmt};

use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD as BASE64};
use jiff::Timestamp;
use serde::{Deserialize, Serialize, de::Error};
use serde_json::value::RawValue;
use sqlx::{Row, postgres::PgRow};
use stadion_model::{access::Role, event::Record, id::Position};
use uuid::Uuid;

use crate::LogError;

const LEVEL: u16 = 2;

/// The columns that [`payload`] reads, besides `payload`.
pub(crate) const COLUMNS: &str =
    "position, time, type, actor, namespace, fleet, cluster, server, allocation";

/// The array above. The view `stadion_events` reads the role and the data by their places.
#[derive(Serialize, Deserialize)]
struct Remainder<'a>(
    u16,
    Option<Role>,
    &'a str,
    Option<u64>,
    &'a str,
    #[serde(borrow)] &'a RawValue,
);

/// A server event's payload, up to its data.
struct Envelope<'a> {
    position: i64,
    schema: u16,
    time: Timestamp,
    actor: &'a str,
    role: Option<Role>,
    token: Option<Uuid>,
    command: (&'a str, Uuid),
    call: Option<u64>,
    namespace: &'a str,
    fleet: Option<(&'a str, Uuid)>,
    server: (&'a str, Uuid),
    cluster: Option<(&'a str, Uuid)>,
    allocation: Option<Uuid>,
    kind: &'a str,
}

/// Escapes nothing. A name that JSON would escape makes the payload differ, so that event is stored whole.
impl fmt::Display for Envelope<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { position, schema, time, actor, command: (command, id), namespace, kind, .. } =
            self;
        write!(
            f,
            r#"{{"position":{position},"schema":{schema},"time":"{time}","actor":{{"name":"{actor}""#
        )?;
        if let Some(role) = self.role {
            write!(f, r#","role":"{role}""#)?;
        }
        if let Some(token) = self.token {
            write!(f, r#","token":"{token}""#)?;
        }
        write!(f, r#"}},"cause":{{"command":"{command}","id":"{id}""#)?;
        if let Some(call) = self.call {
            write!(f, r#","call":{call}"#)?;
        }
        write!(f, r#"}},"subject":{{"namespace":"{namespace}""#)?;
        for (field, object) in
            [("fleet", self.fleet), ("server", Some(self.server)), ("cluster", self.cluster)]
        {
            if let Some((name, uid)) = object {
                write!(f, r#","{field}":{{"name":"{name}","uid":"{uid}"}}"#)?;
            }
        }
        if let Some(allocation) = self.allocation {
            write!(f, r#","allocation":"{allocation}""#)?;
        }
        write!(f, r#"}},"event":{{"type":"{kind}","data":"#)
    }
}

impl<'a> Envelope<'a> {
    fn of(
        Record { position, schema, time, actor, cause, subject, event }: &'a Record,
    ) -> Option<Self> {
        Some(Self {
            position: position.0,
            schema: *schema,
            // Postgres stores no finer time.
            time: Timestamp::from_microsecond(time.as_microsecond()).ok()?,
            actor: &actor.name,
            role: actor.role,
            token: actor.token.map(|token| token.0),
            command: (&cause.command, cause.id.0),
            call: cause.call,
            namespace: subject.namespace.as_deref()?,
            fleet: subject.fleet.as_ref().map(|it| (&*it.name, it.uid.0)),
            server: subject.server.as_ref().map(|it| (&*it.name, it.uid.0))?,
            cluster: subject.cluster.as_ref().map(|it| (&*it.name, it.uid.0)),
            allocation: subject.allocation.map(|id| id.0),
            kind: event.kind(),
        })
    }

    fn uuids(&self) -> String {
        let named = [Some(self.command), Some(self.server), self.fleet, self.cluster];
        let all = named.into_iter().flatten().map(|(_, uid)| uid).chain(self.token);
        BASE64.encode(Vec::from_iter(all.flat_map(Uuid::into_bytes)))
    }
}

/// What the `payload` column holds for this record and its payload.
pub(crate) fn shorten<'a>(record: &Record, payload: &'a str) -> Cow<'a, str> {
    let remainder = |envelope: Envelope| {
        let data = payload.strip_prefix(&envelope.to_string())?.strip_suffix("}}")?;
        let Envelope { schema, role, command: (command, _), call, .. } = envelope;
        let data = serde_json::from_str(data).ok()?;
        serde_json::to_string(&Remainder(schema, role, command, call, &envelope.uuids(), data)).ok()
    };
    let envelope = Envelope::of(record).filter(|_| record.is_level(LEVEL));
    envelope.and_then(remainder).map_or(Cow::Borrowed(payload), Cow::Owned)
}

/// The exact text that was hashed.
pub(crate) fn payload(row: &PgRow) -> Result<String, LogError> {
    let stored: &str = row.try_get("payload")?;
    if !stored.starts_with('[') {
        return Ok(stored.to_owned());
    }
    let position = row.try_get("position")?;
    let unreadable = |error| LogError::Unreadable(Position(position), error);
    let Remainder(schema, role, command, call, uuids, data) =
        serde_json::from_str(stored).map_err(unreadable)?;
    let uuids = BASE64.decode(uuids).map_err(|error| unreadable(Error::custom(error)))?;
    let mut uuids = uuids.as_chunks().0.iter().copied().map(Uuid::from_bytes);
    let mut with_uuid = |name| match uuids.next() {
        Some(uuid) => Ok((name, uuid)),
        None => Err(unreadable(Error::custom(format_args!("the UUID of {name} is missing")))),
    };
    let name = |column| row.try_get::<Option<&str>, _>(column);
    let envelope = Envelope {
        command: with_uuid(command)?,
        server: with_uuid(row.try_get("server")?)?,
        fleet: name("fleet")?.map(&mut with_uuid).transpose()?,
        cluster: name("cluster")?.map(&mut with_uuid).transpose()?,
        token: uuids.next(),
        position,
        schema,
        time: row.try_get::<jiff_sqlx::Timestamp, _>("time")?.to_jiff(),
        actor: row.try_get("actor")?,
        role,
        call,
        namespace: row.try_get("namespace")?,
        allocation: row.try_get("allocation")?,
        kind: row.try_get("type")?,
    };
    Ok(format!("{envelope}{}}}}}", data.get()))
}

pub(crate) fn record(row: &PgRow) -> Result<Record, LogError> {
    decode(row.try_get("position")?, &payload(row)?)
}

pub(crate) fn decode(position: i64, payload: &str) -> Result<Record, LogError> {
    serde_json::from_str(payload).map_err(|error| LogError::Unreadable(Position(position), error))
}
