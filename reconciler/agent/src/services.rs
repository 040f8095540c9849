//! Calling the cluster's Services on behalf of autoscalers.

use stadion_domain::{
    access::Scope,
    autoscale::{Advice, Ticket},
    spec::autoscaler::service_namespace,
};
use stadion_outbound::Outbound;
use stadion_protocol::{agent::MAX_INQUIRIES, review::Inquiry};
use tokio::task::JoinSet;

const CALLS_AT_ONCE: usize = 512;

/// A gateway must not be able to reach all that the agent can, so the agent keeps its own list.
pub struct Services {
    pub outbound: Outbound,
    pub namespaces: Scope,
}

/// The calls of one connection, which end with it.
#[derive(Default)]
pub(crate) struct Calls {
    running: JoinSet<(Ticket, Advice)>,
    refused: Vec<(Ticket, Advice)>,
    awaits_inquiries: bool,
}

impl Calls {
    pub fn start(&mut self, services: &Services, inquiries: Vec<Inquiry>) {
        self.awaits_inquiries = false;
        for inquiry in inquiries.into_iter().take(MAX_INQUIRIES) {
            let why_not = match service_namespace(&inquiry.source.address()) {
                None => "an agent calls only Services".to_owned(),
                Some(namespace) if !services.namespaces.covers(&namespace) => {
                    format!(
                        "the agent may not call Services in {namespace}: see its --service-namespace"
                    )
                }
                Some(_) if self.running.len() >= CALLS_AT_ONCE => {
                    "the agent has too many calls under way".to_owned()
                }
                Some(_) => {
                    self.running.spawn(services.outbound.clone().consult(inquiry));
                    continue;
                }
            };
            self.refused.push((inquiry.ticket, Advice::Failed(why_not.into())));
        }
    }

    /// None while the gateway has yet to reply to the last.
    pub fn next_answers(&mut self) -> Option<Vec<(Ticket, Advice)>> {
        (!std::mem::replace(&mut self.awaits_inquiries, true)).then(|| {
            let finished = std::iter::from_fn(|| self.running.try_join_next()).flatten();
            self.refused.drain(..).chain(finished).collect()
        })
    }
}
