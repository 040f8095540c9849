//! What follows from an agent's reports.

use std::sync::Arc;

use super::{Decided, Draft, clusters, drains, servers};
use crate::{
    command::{AgentSession, Outcome},
    drain::DrainCause,
    event::Event,
    id::ServerUid,
    pod::{Binding, Ending, Goal, Observation, Site},
    server::{Server, ServerState},
};

pub(super) fn report(
    d: &mut Draft,
    session: AgentSession,
    observations: &[(ServerUid, Observation)],
) -> Decided {
    clusters::in_session(d, session)?;
    for (uid, observation) in observations {
        let on_cluster =
            |s: &Arc<Server>| s.cluster.as_ref().is_some_and(|c| c.uid == session.cluster);
        if let Some(server) = d.server(*uid).filter(on_cluster) {
            observe(d, &server, observation);
        }
    }
    Ok(Outcome::Done)
}

/// An agent repeats itself until it sees the effect, so a second report must change nothing.
fn observe(d: &mut Draft, server: &Server, observation: &Observation) {
    match (server.goal(), server.pod, observation) {
        (Goal::Remove, _, Observation::Gone) => {
            d.emit(server, Event::ServerRemoved {});
        }
        (Goal::Run, Binding::Unbound, Observation::Created { pod, ports }) => {
            d.emit(server, Event::ServerPodCreated { pod: *pod, ports: ports.clone() });
        }
        (Goal::Run, Binding::Unbound, Observation::Refused { reason }) => {
            let demise = servers::mishap(d, server, reason.clone(), None);
            d.emit(server, Event::ServerPodRefused(demise));
        }
        (Goal::Remove | Goal::Keep, ..) | (_, Binding::Unbound, _) => {}
        (_, Binding::Bound(_), Observation::Terminating) => {
            d.emit(server, Event::ServerPodBeganTerminating {});
            // On a dead node a pod terminates for ever, and its fleet must not wait for that.
            if server.fleet.is_some() && server.is_unused() {
                fail(d, server, "its pod is being deleted".to_owned(), None);
            }
        }
        (_, _, Observation::Warned(warning)) => {
            let known = server.drains.get(&DrainCause::Platform).map(|notice| &notice.reason);
            if known != warning.as_ref().map(|warning| &warning.reason) {
                let notice = warning.as_ref().map(|warning| warning.notice(d.now));
                drains::set(d, server, DrainCause::Platform, notice);
            }
        }
        (_, _, Observation::Located(site)) => locate(d, server, site),
        (_, _, Observation::Stalled(reason)) => {
            if server.state < ServerState::RequestReady && server.stall != *reason {
                d.emit(server, Event::ServerStallChanged { reason: reason.clone() });
            }
        }
        (_, _, Observation::Ended(ending)) => end(d, server, ending),
        (_, _, Observation::Gone) => fail(d, server, "its pod is gone".to_owned(), None),
        (
            _,
            _,
            Observation::Created { .. } | Observation::Refused { .. } | Observation::Terminating,
        ) => {}
    }
}

fn fail(d: &mut Draft, server: &Server, reason: String, exit_code: Option<i32>) {
    let demise = servers::mishap(d, server, reason.into(), exit_code);
    d.emit(server, Event::ServerBecameUnhealthy(demise));
}

fn end(d: &mut Draft, server: &Server, ending: &Ending) {
    let evicted = matches!(server.pod, Binding::Terminating(_));
    match ending.exit_code {
        // A game that leaves politely when its pod is deleted has still lost its pod.
        Some(0) if evicted => fail(d, server, "its pod was deleted".to_owned(), Some(0)),
        Some(0) => {
            let demise = servers::mishap(d, server, ending.reason.clone(), Some(0));
            servers::shut_down(d, server, demise);
        }
        code => fail(d, server, ending.reason.to_string(), code),
    }
}

fn locate(d: &mut Draft, server: &Server, site: &Site) {
    match &server.site {
        Some(known) if site.still_serves(known) => {}
        Some(known) if server.state >= ServerState::Ready => {
            let reason = format!("its address changed from {} to {}", known.address, site.address);
            fail(d, server, reason, None);
        }
        _ => {
            d.emit(server, Event::ServerScheduled { site: Arc::new(site.clone()) });
            let cluster =
                server.cluster.as_ref().and_then(|cluster| d.state().cluster(cluster.uid));
            let notice =
                cluster.and_then(|cluster| cluster.drained_nodes.get(&site.node_name)).cloned();
            drains::set(d, server, DrainCause::Node, notice);
            if server.state == ServerState::RequestReady {
                d.emit(server, Event::ServerBecameReady {});
            }
        }
    }
}
