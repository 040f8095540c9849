//! Putting an autoscaler's question to its webhook or plug-in.

use stadion_domain::autoscale::{Advice, Ticket};
use stadion_protocol::review::{Inquiry, read_answer};

use crate::{Outbound, PluginCall, Target};

impl Outbound {
    pub async fn consult(
        self,
        Inquiry { ticket, source, plugin, review }: Inquiry,
    ) -> (Ticket, Advice) {
        let (url, ca, review) =
            (source.address(), source.certificates(), review.to_string().into_bytes());
        let target = Target { url: &url, ca: ca.as_deref() };
        let answer = match &plugin {
            None => self.post(target, review).await,
            Some(plugin) => {
                let function = if plugin.function.is_empty() { "scale" } else { &plugin.function };
                let call = PluginCall {
                    caller: ticket.autoscaler.0,
                    function,
                    config: &plugin.config,
                    hash: Some(&plugin.hash),
                };
                self.run_plugin(target, call, review).await
            }
        };
        (
            ticket,
            answer.map_or_else(
                |error| Advice::Failed(error.to_string().into()),
                |bytes| read_answer(&bytes),
            ),
        )
    }
}
