//! Declaring and deleting allocation policies.

use super::{Decided, Draft};
use crate::{
    allocation::{AllocationPolicy, MAX_POLICIES},
    command::{Outcome, Target},
    event::{Event, Subject},
    id::{PolicyUid, Ref},
    metadata::Metadata,
    name::{Name, Namespace},
    refusal::Refusal,
    server::Manager,
    spec::{AllocationPolicySpec, Kind},
};

pub(super) fn declare(
    d: &mut Draft,
    (namespace, name): (&Namespace, &Name),
    existing: Option<&AllocationPolicy>,
    (metadata, spec): (&Metadata, &AllocationPolicySpec),
) -> Result<(), Refusal> {
    let uid = match existing {
        Some(old) if (&old.metadata, &old.spec) == (metadata, spec) => return Ok(()),
        Some(old) => old.uid,
        None if d.state().policies_in(namespace).count() < MAX_POLICIES => {
            PolicyUid::random(d.entropy)
        }
        None => {
            return Err(Refusal::Conflict(format!(
                "the namespace {namespace} has {MAX_POLICIES} allocation policies, which is the limit"
            )));
        }
    };
    let (namespace, policy) = (Some(namespace.clone()), Some(Ref { name: name.clone(), uid }));
    let (manager, metadata, spec) = (Manager::Api, metadata.clone(), spec.clone());
    d.emit(
        Subject { namespace, policy, ..Subject::default() },
        Event::AllocationPolicyDeclared { manager, metadata, spec },
    );
    Ok(())
}

pub(super) fn delete(d: &mut Draft, target: &Target) -> Decided {
    let found = d.state().policy_named(&target.namespace, &target.name);
    let policy = target.check(Kind::GameServerAllocationPolicy, found, |policy| policy.version)?;
    d.emit(&*policy, Event::AllocationPolicyRemoved {});
    Ok(Outcome::Done)
}
