//! Issuing and revoking tokens. No token can make or end one that is wider than itself.

use std::sync::Arc;

use jiff::Timestamp;

use super::{Decided, Draft, clusters};
use crate::{
    access::{DEFAULT_LIFETIME, Grant, MAX_LIFETIME, Role, Scope, Token},
    command::Outcome,
    event::Event,
    id::TokenId,
    input::{Invalid, checked},
    name::Name,
    refusal::Refusal,
};

/// The token of whoever asks. Stadion's own parts have none, and no bounds.
fn issuer(d: &mut Draft) -> Option<Arc<Token>> {
    let id = d.actor.token?;
    d.state().objects().tokens.get(&id).cloned()
}

pub(super) fn issue(d: &mut Draft, grant: &Grant) -> Decided {
    issue_in_place_of(d, grant, Vec::new())
}

/// The agent's present tokens stay valid until the new one has been shown to work.
pub(super) fn rotate(d: &mut Draft, cluster: &Name) -> Decided {
    let own = Some(clusters::find(d, cluster)?.reference());
    let present = d.state().objects().tokens.values().filter(|token| token.cluster == own);
    let replaces = present.map(|token| token.id).collect();
    let grant = Grant {
        name: format!("{cluster}-agent").into(),
        role: Role::Agent,
        namespaces: Scope::ALL,
        cluster: Some(cluster.clone()),
        lifetime: None,
    };
    issue_in_place_of(d, &grant, replaces)
}

pub(super) fn complete_rotation(d: &mut Draft) {
    for id in issuer(d).iter().flat_map(|token| &token.replaces) {
        if let Some(old) = d.state().objects().tokens.get(id).cloned() {
            d.emit(&*old, Event::TokenRevoked {});
        }
    }
}

fn issue_in_place_of(d: &mut Draft, grant: &Grant, replaces: Vec<TokenId>) -> Decided {
    checked(|at| {
        grant.check(at);
        Some(())
    })?;
    let issuer = issuer(d);
    let (scope, latest) =
        issuer.map_or((Scope::ALL, Timestamp::MAX), |t| (t.namespaces.clone(), t.expires_at));
    if !scope.includes(&grant.namespaces) {
        return Err(Refusal::Forbidden(
            "a token cannot reach namespaces that its issuer cannot".into(),
        ));
    }
    // An agent whose token ran out would take its cluster out of service.
    let usual = if grant.role == Role::Agent { MAX_LIFETIME } else { DEFAULT_LIFETIME };
    let wanted = d.now.checked_add(grant.lifetime.unwrap_or(usual)).unwrap_or(Timestamp::MAX);
    if grant.lifetime.is_some() && wanted > latest {
        let rule = format_args!("must end by {latest:.0}, when the issuing token does");
        return Err(Invalid::field("lifetimeSeconds", rule).into());
    }
    let cluster = grant.cluster.as_ref().map(|name| match d.state().cluster_named(name) {
        Some(cluster) => Ok(cluster.reference()),
        None => Err(Invalid::field("cluster", "is not a registered cluster")),
    });
    let token = Arc::new(Token {
        id: TokenId::random(d.entropy),
        name: grant.name.clone(),
        role: grant.role,
        namespaces: grant.namespaces.clone(),
        cluster: cluster.transpose()?,
        issued_at: d.now,
        expires_at: wanted.min(latest),
        replaces,
    });
    d.emit(&*token, Event::TokenIssued(token.clone()));
    Ok(Outcome::Issued(token))
}

pub(super) fn revoke(d: &mut Draft, id: TokenId) -> Decided {
    let scope = issuer(d).map_or(Scope::ALL, |token| token.namespaces.clone());
    let token =
        d.state().objects().tokens.get(&id).filter(|t| scope.includes(&t.namespaces)).cloned();
    let token = token.ok_or_else(|| Refusal::NotFound(format!("Token {id}")))?;
    d.emit(&*token, Event::TokenRevoked {});
    Ok(Outcome::Done)
}

pub(super) fn expire(d: &mut Draft) -> Decided {
    let (now, tokens) = (d.now, d.state().objects().tokens.clone());
    for token in tokens.values().filter(|token| token.expires_at <= now) {
        d.emit(&**token, Event::TokenExpired {});
    }
    Ok(Outcome::Done)
}
