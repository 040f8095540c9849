//! Creates the clusters, tokens and demo fleet of `dev`. Each step reuses what an earlier run created.

use std::sync::Arc;

use anyhow::{Context, bail};
use jiff::Timestamp;
use serde_json::{Value, json};
use stadion_engine::{
    access::AccessCommand,
    cell::{CellCommand, Invitation, check_invitation},
    cluster::ClusterCommand,
    command::Command,
    decision::Precondition,
};
use stadion_eventlog::{Log, Submission};
use stadion_gateway::SigningKey;
use stadion_model::{
    access::{Actor, DEFAULT_LIFETIME, Grant, MAX_LIFETIME, Role, Scope},
    cell::CellAddress,
    name::{Name, Namespace, Text},
    outcome::Outcome,
    spec::{ClusterSpec, Manifest, REGION_LABEL, Runtime},
};
use stadion_protocol::documents;

use super::cell::DevCell;
use crate::dev_folder::{CLUSTERS, DevCluster};

pub(super) const DEMO_FLEET: &str = "demo";

pub(crate) async fn submit(log: &Log, command: Command) -> anyhow::Result<Outcome> {
    Ok(log.submit_internal(Submission::new(Actor::system("cli"), command)).await?)
}

/// A cluster is bound to one folder, so a second folder on the same database gets another name.
pub(super) async fn cluster(
    log: &Log,
    local: &DevCluster,
    identity: &Text,
) -> anyhow::Result<Name> {
    let state = log.state();
    let existing =
        state.clusters().find(|c| c.profile.as_ref().is_some_and(|p| p.identity == *identity));
    let bare = ClusterSpec { runtime: Runtime::Process, ..ClusterSpec::default() };
    let name: Name = match existing {
        // Keep any changes that the user made to the cluster.
        Some(cluster) if cluster.spec != bare => return Ok(cluster.name.clone()),
        Some(cluster) => cluster.name.clone(),
        None if state.cluster_named(&local.name.parse()?).is_none() => local.name.parse()?,
        None => format!("{}-{:.8}", local.name, &**identity).parse()?,
    };
    let labels = [(REGION_LABEL.into(), local.region.into())].into();
    let spec = ClusterSpec { labels, cost: local.cost.try_into().ok(), ..bare };
    submit(
        log,
        ClusterCommand::PutCluster { name: name.clone(), spec, precondition: Precondition::None }
            .into(),
    )
    .await?;
    Ok(name)
}

/// Makes the cells one installation, or tells them each other's present addresses. Returns the primary, which is the
/// first unless a user has promoted the second.
pub(super) async fn join_cells<'a>(
    mut cells: [(&str, &'a DevCell); 2],
) -> anyhow::Result<&'a DevCell> {
    if cells[1].1.log.read(|state| state.cells().is_some_and(|cells| cells.is_primary())) {
        cells.reverse();
    }
    let [(primary_name, primary), (other_name, other)] = cells;
    let address = |cell: &DevCell| CellAddress { url: cell.endpoint.url.clone(), ca: None };
    let own: (Name, _) = (primary_name.parse()?, address(primary));
    let invitation = Arc::new(Invitation::new(&primary.log.state(), &other_name.parse()?));
    let present_uid = check_invitation(&other.log.state(), &invitation).with_context(|| {
        format!("the cell {other_name} cannot join again, so use another --data-dir")
    })?;
    for (name, address) in [(invitation.name.clone(), address(other)), own.clone()] {
        let command =
            CellCommand::PutCell { name, address, present_uid, primary: Some(own.clone()) };
        submit(&primary.log, command.into()).await?;
    }
    let membership = primary.log.read(|state| Some(state.cells()?.membership.clone()));
    submit(
        &other.log,
        CellCommand::JoinCells(invitation, membership.context("the cells are not listed")?).into(),
    )
    .await?;
    Ok(primary)
}

/// Reuses or issues a token: an agent token if `cluster` is given, otherwise an admin token.
pub(crate) async fn token(
    log: &Log,
    key: &SigningKey,
    name: &str,
    cluster: Option<Name>,
) -> anyhow::Result<String> {
    let role = if cluster.is_some() { Role::Agent } else { Role::Admin };
    let (state, soon) = (log.state(), Timestamp::now().checked_add(DEFAULT_LIFETIME)?);
    let existing = state.objects().tokens.values().find(|token| {
        let same = (&*token.name, token.role, &token.namespaces) == (name, role, &Scope::ALL);
        same && token.cluster.as_ref().map(|c| &c.name) == cluster.as_ref()
            && token.expires_at > soon
            // Using a token from a rotation would revoke the tokens of running agents.
            && token.replaces.is_empty()
    });
    match existing {
        Some(token) => Ok(key.sign(token, state.position())?),
        None => {
            let lifetime = Some(MAX_LIFETIME);
            issue(
                log,
                key,
                Grant { name: name.into(), role, namespaces: Scope::ALL, cluster, lifetime },
            )
            .await
        }
    }
}

/// Issues a token without authentication: access to the database and the signing key is enough.
pub(crate) async fn issue(log: &Log, key: &SigningKey, grant: Grant) -> anyhow::Result<String> {
    match submit(log, AccessCommand::IssueToken(grant).into()).await? {
        Outcome::Issued(token) => Ok(key.sign(&token, log.state().position())?),
        other => bail!("cannot issue a token: unexpected outcome {other:?}"),
    }
}

/// Creates the demo fleet unless it exists, so that the user's changes are kept.
pub(super) async fn demo_fleet(log: &Log) -> anyhow::Result<()> {
    match log.state().fleets_named(&Namespace::default(), &DEMO_FLEET.parse()?).first() {
        Some(_) => Ok(()),
        None => {
            let mut documents = documents::parse(include_bytes!("demo-fleet.yaml"))?.documents;
            // A fleet with no locations would stay in one cell.
            for fleet in documents.iter_mut().filter(|_| log.state().several_cells().is_some()) {
                fleet["spec"]["locations"] =
                    CLUSTERS.iter().map(|it| json!({"name": it.region})).collect();
            }
            apply(log, documents).await
        }
    }
}

/// Creates an autoscaler for the demo fleet unless the fleet has one.
pub(super) async fn demo_autoscaler(log: &Log) -> anyhow::Result<()> {
    let state = log.state();
    let mut fleets =
        state.objects().autoscalers.values().filter_map(|autoscaler| state.fleet_of(autoscaler));
    if fleets.any(|fleet| fleet.namespace == Namespace::default() && *fleet.name == *DEMO_FLEET) {
        Ok(())
    } else {
        apply(log, documents::parse(include_bytes!("demo-autoscaler.yaml"))?.documents).await
    }
}

async fn apply(log: &Log, documents: Vec<Value>) -> anyhow::Result<()> {
    let manifests = Manifest::parse_all(documents, None)?;
    let command = Command::Apply { manifests, precondition: Precondition::None, dry_run: false };
    submit(log, command).await.map(drop)
}
