//! A command on its way to the writer, and its answer.

use std::time::Instant;

use futures::future::AbortHandle;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use stadion_engine::{command::Command, decision::Refusal};
use stadion_model::{
    access::Actor, cause::Trace, cell::ForwardId, name::Namespace, outcome::Outcome,
};
use tokio::sync::oneshot;
use uuid::Uuid;

use crate::{
    IdempotencyKey, SubmitError,
    fair_queue::{Class, FairQueue, Flow},
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Submission {
    pub actor: Actor,
    pub command: Command,
    pub trace: Option<Trace>,
    pub key: Option<IdempotencyKey>,
    /// Whose share of the writer the command uses.
    pub namespace: Option<Namespace>,
    /// Set if another cell passed the request on. It then has a key.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub forward: Option<ForwardId>,
}

impl Submission {
    pub fn new(actor: Actor, command: impl Into<Command>) -> Self {
        Self {
            actor,
            command: command.into(),
            trace: None,
            key: None,
            namespace: None,
            forward: None,
        }
    }
}

pub(crate) type CommandResult = Result<Outcome, Refusal>;

pub(crate) type Answer = Result<Outcome, SubmitError>;

pub(crate) type Queue = Mutex<FairQueue<WriteRequest>>;

/// The process that forwarded a command.
pub(crate) struct Forwarder {
    /// The command may be committed only while this is valid.
    pub credential: Uuid,
    /// Aborted once the command's caller has left.
    pub cancellation: AbortHandle,
}

/// Dropping a request answers it with [`SubmitError::Unavailable`].
pub(crate) struct WriteRequest {
    pub class: Class,
    pub submission: Submission,
    pub forwarder: Option<Forwarder>,
    /// Whether an earlier attempt may have been committed.
    pub is_in_doubt: bool,
    pub reply: oneshot::Sender<Answer>,
}

impl WriteRequest {
    pub fn flow(&self) -> Flow {
        Flow { class: self.class, namespace: self.submission.namespace.clone() }
    }

    /// Nobody would learn of a server allocated to a caller who has left.
    pub fn is_awaited(&self) -> bool {
        !self.reply.is_closed()
            && self.forwarder.as_ref().is_none_or(|it| !it.cancellation.is_aborted())
    }

    pub fn credential(&self) -> Option<Uuid> {
        self.forwarder.as_ref().map(|forwarder| forwarder.credential)
    }

    /// Whether it follows up an earlier command under the same key, as the end of a wait does.
    pub fn is_follow_up(&self) -> bool {
        self.class == Class::Internal && self.submission.key.is_some()
    }

    pub fn answer(self, answer: Answer) {
        let answer = match answer {
            Err(SubmitError::Overloaded) if self.is_in_doubt => Err(SubmitError::Unavailable),
            other => other,
        };
        let _ = self.reply.send(answer);
    }
}

/// Returns requests that are known not to have been committed to the front of the queue, in their order.
pub(crate) fn put_back(queue: &Queue, requests: impl DoubleEndedIterator<Item = WriteRequest>) {
    let (mut queue, now) = (queue.lock(), Instant::now());
    for request in requests.rev() {
        queue.put_back(request.flow(), request, now);
    }
}
