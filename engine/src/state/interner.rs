//! Sharing equal fields among a fleet's servers, since deserializing gives each server its own copies.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use stadion_model::{id::FleetUid, metadata::Labels, name::Text, pod::NodeAddress, server::Server};

#[derive(Default)]
pub struct ServerInterner {
    last_of_fleet: BTreeMap<Option<FleetUid>, Arc<Server>>,
    first_of_node: HashMap<Text, Arc<NodeAddress>>,
}

impl ServerInterner {
    /// Returns `server`, sharing the memory of each field that equals that of an earlier server of its fleet,
    /// or on its node.
    pub fn admit(&mut self, mut server: Server) -> Arc<Server> {
        let fleet = server.fleet.as_ref().map(|fleet| fleet.uid);
        if let Some(previous) = self.last_of_fleet.get(&fleet) {
            share(&mut server.namespace, &previous.namespace);
            share(&mut server.fleet, &previous.fleet);
            share(&mut server.origin, &previous.origin);
            share(&mut server.cluster, &previous.cluster);
            share(&mut server.counts, &previous.counts);
            for (port, other) in server.ports.iter_mut().zip(&previous.ports) {
                share(&mut port.name, &other.name);
            }
            share_entries(&mut server.metadata.labels, &previous.metadata.labels);
            share_entries(&mut server.metadata.annotations, &previous.metadata.annotations);
        }
        // Deserializing leaves room for four ports, and most servers have one.
        server.ports.shrink_to_fit();
        if let Some(node) = &mut server.node {
            match self.first_of_node.get(&node.node_name) {
                Some(first) => share_addresses(node, first),
                None => _ = self.first_of_node.insert(node.node_name.clone(), node.clone()),
            }
        }
        let server = Arc::new(server);
        self.last_of_fleet.insert(fleet, server.clone());
        server
    }
}

fn share<T: Clone + PartialEq>(target: &mut T, other: &T) {
    if target == other {
        target.clone_from(other);
    }
}

/// Servers on one node differ only in their pods' addresses, if they have those.
fn share_addresses(target: &mut Arc<NodeAddress>, other: &Arc<NodeAddress>) {
    if target == other {
        return target.clone_from(other);
    }
    let target = Arc::make_mut(target);
    share(&mut target.node_name, &other.node_name);
    share(&mut target.address, &other.address);
    for (address, other) in target.addresses.iter_mut().zip(&other.addresses) {
        share(&mut address.kind, &other.kind);
        share(&mut address.address, &other.address);
    }
}

fn share_entries(target: &mut Labels, other: &Labels) {
    if target == other {
        return target.clone_from(other);
    }
    let shared = |(key, value): (&Arc<str>, &Arc<str>)| match other.get_key_value(key) {
        Some((key, same)) if same == value => (key.clone(), same.clone()),
        Some((key, _)) => (key.clone(), value.clone()),
        None => (key.clone(), value.clone()),
    };
    *target = target.iter().map(shared).collect();
}
