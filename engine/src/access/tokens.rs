//! Issuing and revoking tokens. A token cannot issue or revoke a token with a wider scope than its own.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use stadion_model::{
    access::{
        Actor, DEFAULT_LIFETIME, Grant, Issuer, MAX_ANCESTORS, MAX_LIFETIME, Role, Scope, Token,
    },
    cell::Revocation,
    event::{Subject, TokenEvent},
    id::{ClusterUid, Ref, TokenId},
    input::{Invalid, checked},
    name::Name,
    outcome::Outcome,
};

use crate::{
    decision::{DecisionResult, Draft, Refusal, find_cluster},
    state::State,
};

/// How long after a token's expiry its revocation is still passed on. An agent's token can outlive its issuer.
const REVOCATION_MARGIN: SignedDuration = SignedDuration::from_hours(30 * 24);

pub(super) fn issue_token(draft: &mut Draft, grant: &Grant) -> DecisionResult {
    issue_replacing(draft, grant, Vec::new())
}

/// The agent's current tokens stay valid until the agent connects with the new token.
pub(super) fn rotate_agent_token(draft: &mut Draft, cluster: &Name) -> DecisionResult {
    let reference = find_cluster(draft, cluster)?.reference();
    let current = draft
        .state()
        .objects()
        .tokens
        .values()
        .filter(|token| token.agent_of() == Some(&reference));
    let replaces = current.map(|token| token.id).collect();
    let grant = Grant {
        name: format!("{cluster}-agent").into(),
        role: Role::Agent,
        namespaces: Scope::ALL,
        cluster: Some(cluster.clone()),
        lifetime: None,
    };
    issue_replacing(draft, &grant, replaces)
}

pub(crate) fn complete_rotation(draft: &mut Draft) {
    for id in caller_token(draft).iter().flat_map(|token| &token.replaces) {
        if let Some(old) = draft.state().objects().tokens.get(id).cloned() {
            draft.emit(&*old, TokenEvent::TokenRevoked {});
        }
    }
}

fn issue_replacing(draft: &mut Draft, grant: &Grant, replaces: Vec<TokenId>) -> DecisionResult {
    checked(|at| {
        grant.check(at);
        Some(())
    })?;
    let (scope, latest) = caller_token(draft)
        .map_or((Scope::ALL, Timestamp::MAX), |t| (t.namespaces.clone(), t.expires_at));
    if !scope.includes(&grant.namespaces) {
        return Err(Refusal::Forbidden(
            "a token cannot reach namespaces that its issuer cannot".into(),
        ));
    }
    // Agent tokens last longest, since an expired agent token would take the cluster out of service.
    let default_lifetime = if grant.role == Role::Agent { MAX_LIFETIME } else { DEFAULT_LIFETIME };
    let wanted =
        draft.now.checked_add(grant.lifetime.unwrap_or(default_lifetime)).unwrap_or(Timestamp::MAX);
    if grant.lifetime.is_some() && wanted > latest {
        let rule = format_args!("must end by {latest:.0}, when the issuing token does");
        return Err(Invalid::field("lifetimeSeconds", rule).into());
    }
    let cluster = grant.cluster.as_ref().map(|name| token_cluster(draft.state(), name, grant.role));
    let actor = Actor::clone(&draft.actor);
    let issuer = new_issuer(draft.state(), &actor)?;
    let token = Arc::new(Token {
        id: TokenId::random(draft.entropy),
        name: grant.name.clone(),
        role: grant.role,
        namespaces: grant.namespaces.clone(),
        cluster: cluster.transpose()?,
        issued_at: draft.now,
        expires_at: wanted.min(latest),
        replaces,
        issuer: Some(issuer),
        renewed_at: None,
    });
    draft.emit(&*token, TokenEvent::TokenIssued(token.clone()));
    Ok(Outcome::Issued(token))
}

/// An allocator's home may be in any cell. An agent's token is issued by its cluster's own cell.
fn token_cluster(state: &State, name: &Name, role: Role) -> Result<Ref<ClusterUid>, Invalid> {
    match (state.cluster_named(name), state.remote_cluster(name)) {
        (Some(cluster), _) => Ok(cluster.reference()),
        (None, Some((cell, _))) if role == Role::Agent => {
            Err(Invalid::field("cluster", format_args!("belongs to the cell {cell}")))
        }
        (None, Some((_, cluster))) => Ok(Ref { name: name.clone(), uid: cluster.uid }),
        (None, None) => Err(Invalid::field("cluster", "is not a registered cluster")),
    }
}

/// The `Issuer` to store in a token that `actor` issues. If the list of ancestors is full, the oldest expired
/// or revoked ancestor is dropped.
fn new_issuer(state: &State, actor: &Actor) -> Result<Issuer, Refusal> {
    let tokens = &state.objects().tokens;
    let parent = actor.token.and_then(|id| tokens.get(&id)?.issuer.as_ref());
    let earlier = parent.into_iter().flat_map(|issuer| &issuer.ancestors).copied();
    let mut ancestors: Vec<_> = actor.token.into_iter().chain(earlier).collect();
    if ancestors.len() > MAX_ANCESTORS {
        let ended = ancestors.iter().rposition(|id| !tokens.contains_key(id)).ok_or_else(|| {
            Refusal::Conflict(format!(
                "this token descends from {MAX_ANCESTORS} valid tokens, which is the limit: \
                 issue the new one with an earlier token"
            ))
        })?;
        ancestors.remove(ended);
    }
    Ok(Issuer { name: actor.name.clone(), ancestors })
}

pub(super) fn record_issuer(draft: &mut Draft, id: TokenId, issuer: &Issuer) -> DecisionResult {
    if let Some(token) =
        draft.state().objects().tokens.get(&id).filter(|token| token.issuer.is_none()).cloned()
    {
        draft.emit(&*token, TokenEvent::TokenIssuerRecorded { issuer: issuer.clone() });
    }
    Ok(Outcome::Done)
}

pub(super) fn renew_token(draft: &mut Draft) -> DecisionResult {
    if let Some(token) = caller_token(draft)
        && let Some(expires_at) = token.renewal(draft.now)
    {
        draft.emit(&*token, TokenEvent::TokenRenewed { expires_at });
    }
    Ok(Outcome::Done)
}

/// `id` may name an expired or revoked token, in order to revoke that token's descendants.
pub(super) fn revoke_token(
    draft: &mut Draft,
    id: TokenId,
    keep_descendants: bool,
) -> DecisionResult {
    let scope = caller_token(draft).map_or(Scope::ALL, |token| token.namespaces.clone());
    let state = draft.state().clone();
    let named = state.objects().tokens.get(&id);
    let may_be_descendant = |token: &Arc<Token>| {
        let could_issue =
            |named: &Arc<Token>| named.role == Role::Admin && named.issued_at <= token.issued_at;
        token.id != id
            && Some(token.id) != draft.actor.token
            && token.issuer.is_none()
            && named.is_some_and(could_issue)
    };
    if !keep_descendants
        && draft.format_level < 2
        && state.objects().tokens.values().any(may_be_descendant)
    {
        return Err(Refusal::Conflict(format!(
            "the descendants of the token {id} are unknown until every central process runs this release: \
             revoke it alone now, with --keep-descendants, and again after the upgrade"
        )));
    }
    let mut tokens: Vec<_> = named.into_iter().collect();
    if !keep_descendants && named.is_none_or(|token| scope.includes(&token.namespaces)) {
        tokens.extend(descendants(&state, id, &draft.actor));
    }
    tokens.retain(|token| scope.includes(&token.namespaces));
    if tokens.is_empty() {
        return Err(Refusal::NotFound(format!("Token {id}")));
    }
    if state.cells().is_some() {
        // The scope of a token that has ended is unknown, so a narrower caller revokes only what it can see.
        if named.is_some() || scope == Scope::ALL {
            record_revocation(draft, id, named.map(Arc::as_ref), !keep_descendants);
        } else {
            for token in &tokens {
                record_revocation(draft, token.id, Some(token), true);
            }
        }
    }
    for token in tokens {
        draft.emit(&**token, TokenEvent::TokenRevoked {});
    }
    Ok(Outcome::Done)
}

/// `token` is None if it has already expired or been revoked.
fn record_revocation(
    draft: &mut Draft,
    id: TokenId,
    token: Option<&Token>,
    includes_descendants: bool,
) {
    let earlier = draft.state().cells().and_then(|cells| cells.revocations.get(&id));
    let earlier = earlier.into_iter().flatten().map(|it| it.until).max();
    let expiry = token.map_or(draft.now, |token| token.expires_at);
    let until = expiry.checked_add(REVOCATION_MARGIN).unwrap_or(Timestamp::MAX);
    let revocation = Revocation {
        token: id,
        includes_descendants,
        kept: caller_token(draft).filter(|caller| caller.descends_from(id)).map(|caller| caller.id),
        until: earlier.map_or(until, |earlier| earlier.max(until)),
        by: Actor::clone(&draft.actor),
    };
    let subject = Subject { token: Some(id), ..Subject::default() };
    draft.emit(subject, TokenEvent::TokenRevocationRecorded(revocation));
}

/// The valid tokens that are revoked along with `id` when `actor` revokes it. The actor's own token
/// and its descendants are kept, so that an administrator can revoke the token that theirs replaces.
pub fn descendants<'a>(
    state: &'a State,
    id: TokenId,
    actor: &Actor,
) -> impl Iterator<Item = &'a Arc<Token>> + use<'a> {
    let tokens = &state.objects().tokens;
    let caller = actor.token.and_then(|id| tokens.get(&id));
    let is_kept = move |token: &Token| {
        caller.is_some_and(|caller| {
            caller.descends_from(id) && (token.id == caller.id || token.descends_from(caller.id))
        })
    };
    tokens.values().filter(move |token| token.descends_from(id) && !is_kept(token))
}

pub(super) fn expire_tokens(draft: &mut Draft) -> DecisionResult {
    let (now, tokens) = (draft.now, draft.state().objects().tokens.clone());
    for token in tokens.values().filter(|token| token.expires_at <= now) {
        draft.emit(&**token, TokenEvent::TokenExpired {});
    }
    Ok(Outcome::Done)
}

/// The caller's token. Stadion's own components have no token, and so no limit on scope or lifetime.
fn caller_token(draft: &mut Draft) -> Option<Arc<Token>> {
    let id = draft.actor.token?;
    draft.state().objects().tokens.get(&id).cloned()
}
