//! What a checkpoint holds, and its stored form, which every later release must read. From format level 2 it is
//! compressed with gzip, since a million servers' JSON would pass Postgres's limit of 1 GB for a value.

use std::{
    io::{self, Write},
    sync::Arc,
};

use flate2::{Compression, bufread::GzDecoder, write::GzEncoder};
use serde::{Deserialize, Serialize, de::Error};
use serde_json::value::RawValue;
use stadion_engine::state::Objects;
use stadion_model::{allocation::Allocation, fleet::Revision, id::Position};

use crate::{
    chain::{Hash, link},
    stored_allocation,
    stored_server::{self, Inherited, revision_to_share},
};

/// The stored JSON begins with this, a hash in hex, and `",`. The hash covers the last archived event's hash and the
/// rest of the text. Contents that were stored at format level 1 may have none.
const HASH_OPENING: &str = r#"{"sha256":""#;

/// Stored permanently, because the events that produced these contents have been deleted.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Contents {
    pub objects: Objects,
    /// The allocations that had not ended, each with the position at which it began.
    pub allocations: Vec<(Position, Allocation)>,
}

/// From format level 2, servers and allocations that share text with a revision are stored without it.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stored {
    objects: Objects,
    allocations: Vec<(Position, Allocation)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    short_servers: Vec<Box<RawValue>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    short_allocations: Vec<(Position, Allocation, Inherited)>,
}

fn revision_of<'a>(objects: &'a Objects, allocation: &Allocation) -> Option<&'a Arc<Revision>> {
    revision_to_share(objects, objects.servers.get(&allocation.game_server_uid)?)
}

impl Contents {
    pub(crate) fn encode(
        self,
        event_hash: &Hash,
        format_level: u16,
    ) -> serde_json::Result<Vec<u8>> {
        let (Self { objects, allocations }, may_shorten) =
            (self, format_level >= stored_server::LEVEL);
        let mut stored = Stored { objects: objects.clone(), ..Stored::default() };
        for server in objects.servers.values() {
            if may_shorten && revision_to_share(&objects, server).is_some() {
                stored.objects.servers.remove(&server.uid);
                let text = stored_server::encode(&objects, server, format_level)?;
                stored.short_servers.push(RawValue::from_string(text)?);
            }
        }
        for (position, mut allocation) in allocations {
            let Some(revision) = revision_of(&objects, &allocation).filter(|_| may_shorten) else {
                stored.allocations.push((position, allocation));
                continue;
            };
            let inherited = stored_allocation::shorten(&mut allocation, revision);
            stored.short_allocations.push((position, allocation, inherited));
        }
        let text = serde_json::to_string(&stored)?;
        let members = text.strip_prefix('{').unwrap_or(&text);
        let hash = hex::encode(link(event_hash, members));
        let opening = format!("{HASH_OPENING}{hash}\",");
        if !may_shorten {
            return Ok([&opening, members].concat().into_bytes());
        }
        let mut compressed = GzEncoder::new(Vec::new(), Compression::fast());
        let written = write!(compressed, "{opening}{members}");
        written.and_then(|()| compressed.finish()).map_err(serde_json::Error::io)
    }

    pub(crate) fn decode(bytes: &[u8], event_hash: &Hash) -> serde_json::Result<Self> {
        let text = match bytes {
            [b'{', ..] => io::read_to_string(bytes),
            _ => io::read_to_string(GzDecoder::new(bytes)),
        };
        let text = &text.map_err(serde_json::Error::io)?;
        let hashed = text.strip_prefix(HASH_OPENING).and_then(|rest| rest.split_once("\","));
        if hashed.is_some_and(|(hash, members)| hash != hex::encode(link(event_hash, members))) {
            return Err(Error::custom("its contents do not match their hash: restore a backup"));
        }
        let Stored { mut objects, mut allocations, short_servers, short_allocations } =
            serde_json::from_str(text)?;
        for text in short_servers {
            let server = stored_server::decode(&objects, text.get())?;
            objects.servers.insert(server.uid, Arc::new(server));
        }
        for (position, mut allocation, inherited) in short_allocations {
            let revision = revision_of(&objects, &allocation).ok_or_else(|| {
                Error::custom(format_args!("the server of allocation {} is missing", allocation.id))
            })?;
            stored_allocation::complete(&mut allocation, revision, &inherited);
            allocations.push((position, allocation));
        }
        Ok(Self { objects, allocations })
    }
}
