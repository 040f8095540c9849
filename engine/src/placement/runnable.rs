//! Whether any registered cluster would run what a manifest declares, and which setting is in the way.

use std::collections::BTreeMap;

use stadion_model::{
    cluster::AgentProfile,
    home::Home,
    input::Invalid,
    name::{Name, Namespace},
    selector::Selector,
    spec::{
        ClusterSpec, Declared, GameServerSpec, Manifest, Naming, Runtime, Scheduling,
        ServerTemplate,
    },
};

use crate::{decision::Draft, state::State};

/// The most causes that a warning lists, and the most clusters that it names for each cause.
const NAMED: usize = 3;

/// Refuses a template that no cluster in the namespace, or not the home cluster, could ever run. If the
/// namespace has no cluster yet, every template is accepted.
pub(crate) fn check_platform(
    draft: &mut Draft,
    (namespace, home): (&Namespace, Option<&Home>),
    template: &ServerTemplate,
    scheduling: Option<Scheduling>,
) -> Result<(), Invalid> {
    if template.dev_address().is_some() {
        return Ok(());
    }
    let results = (draft.state().clusters())
        .filter(|cluster| {
            cluster.works_in(namespace) && home.is_none_or(|h| h.name == cluster.name)
        })
        .map(|cluster| cluster.platform().admit(&template.spec, scheduling));
    results.reduce(|first, second| second.or(first)).unwrap_or(Ok(()))
}

/// One warning for each location in the manifest that no cluster would run. `bridge` is the cluster in which
/// the manifest is declared, if any.
pub fn unrunnable_warnings(
    state: &State,
    manifest: &Manifest,
    bridge: Option<&Name>,
) -> Vec<String> {
    let (template, scheduling, locations) = match &manifest.declared {
        Declared::Fleet { spec, .. } => {
            (&spec.template, Some(spec.scheduling), spec.settings().locations)
        }
        Declared::GameServer(template) => (&**template, None, BTreeMap::new()),
        Declared::Autoscaler { .. } | Declared::Policy { .. } => return Vec::new(),
    };
    if template.dev_address().is_some() {
        return Vec::new();
    }
    let name = match &manifest.naming {
        Naming::Given(name) => name.to_string(),
        Naming::Generated(_) => "(generated name)".to_owned(),
    };
    let object = format!("{} {}/{name}", manifest.kind(), manifest.namespace);
    let home =
        bridge.or(manifest.cluster.as_ref()).filter(|_| !manifest.declared.chooses_clusters());
    let workload = Workload {
        namespace: &manifest.namespace,
        spec: &template.spec,
        home,
        scheduling,
        is_bridged: bridge.is_some(),
    };
    if locations.is_empty() {
        let cause = workload.check_clusters(state, None).err();
        return Vec::from_iter(
            cause.map(|cause| format!("no cluster would run {object}: {cause}")),
        );
    }
    let warning = |(location, selector)| {
        let cause = workload.check_clusters(state, Some(selector)).err()?;
        Some(format!("no cluster would run {object} in its location {location}: {cause}"))
    };
    locations.iter().filter_map(warning).collect()
}

struct Workload<'a> {
    namespace: &'a Namespace,
    spec: &'a GameServerSpec,
    home: Option<&'a Name>,
    /// The fleet's scheduling. `None` for a standalone server.
    scheduling: Option<Scheduling>,
    /// What a bridge declares stays in its own cell.
    is_bridged: bool,
}

impl Workload<'_> {
    fn check_clusters(&self, state: &State, selector: Option<&Selector>) -> Result<(), String> {
        let selectors = Vec::from_iter(selector.into_iter().chain(&self.spec.cluster_selector));
        let selects = |name: &Name, spec: &ClusterSpec| {
            selectors.iter().all(|selector| selector.matches(&spec.labels))
                && self.home.is_none_or(|home| home == name)
        };
        // Only the cell that has a cluster knows what its agent accepts.
        let mut remote = state.cells().into_iter().flat_map(|cells| cells.remote_clusters());
        let may_be_remote = !self.is_bridged && (self.home.is_some() || !selectors.is_empty());
        if may_be_remote && remote.any(|(_, name, cluster)| selects(name, &cluster.spec)) {
            return Ok(());
        }
        let mut causes = BTreeMap::<String, Vec<&Name>>::new();
        for cluster in state.clusters().filter(|cluster| selects(&cluster.name, &cluster.spec)) {
            // A cluster whose agent has never connected is assumed to be able to run the server.
            match cluster.profile.as_ref().map(|profile| self.check_agent(profile)) {
                None | Some(Ok(())) => return Ok(()),
                Some(Err(cause)) => causes.entry(cause).or_default().push(&cluster.name),
            }
        }
        let describe = |(cause, mut clusters): (String, Vec<&Name>)| {
            clusters.sort();
            let names = Vec::from_iter(clusters.iter().take(NAMED).map(ToString::to_string));
            let more = if clusters.len() > NAMED { " and others" } else { "" };
            format!("in {}{more}, {cause}", names.join(", "))
        };
        Err(match selectors.first() {
            None if causes.is_empty() => "none is registered: see `stadion cluster add`".into(),
            Some(_) if causes.is_empty() => {
                "none has the labels of its clusterSelector: see `stadion cluster add`".into()
            }
            _ => Vec::from_iter(causes.into_iter().take(NAMED).map(describe)).join("; "),
        })
    }

    /// The error names every setting that would have to change.
    fn check_agent(&self, agent: &AgentProfile) -> Result<(), String> {
        let (namespace, mut causes) = (self.namespace, Vec::new());
        if !agent.namespaces.covers(namespace) {
            causes.push(format!(
                "the agent needs --namespace {namespace} (the chart's agent.namespaces)"
            ));
        }
        let mut chosen = self.spec.ports.iter().filter(|port| port.is_chosen());
        if let Some(port) =
            chosen.find(|port| !agent.port_ranges.contains(&port.range.as_str().into()))
        {
            causes.push(format!(
                "the agent needs --port-range {}=FIRST-LAST (the chart's agent.portRanges)",
                port.range
            ));
        }
        for (range, size) in &agent.port_range_sizes {
            let ports = self.spec.ports.iter();
            let needed = ports.filter(|port| port.is_chosen() && port.range == **range).count();
            if needed > *size {
                causes.push(format!(
                    "the agent's --port-range {range} (the chart's agent.portRanges) has {size} ports, and one server needs {needed}"
                ));
            }
        }
        if let Err(invalid) = agent.platform.admit(self.spec, self.scheduling) {
            causes.push(invalid.to_string());
        }
        let template = self.spec.template.typed().map_err(|error| error.to_string())?;
        let mut containers = template.spec.iter().flat_map(|pod| &pod.containers);
        let game = containers.find(|container| container.name == self.spec.container);
        let has_command = game.is_some_and(|game| game.command.iter().flatten().next().is_some());
        if agent.runtime == Runtime::Process && !has_command {
            causes.push(
                "the process runtime runs no images, so the game's container needs a `command`"
                    .into(),
            );
        }
        if let Some(Err(invalid)) = agent.pod_policy.as_ref().map(|policy| policy.admit(template)) {
            causes.push(format!("the agent refuses the pod's {invalid}"));
        }
        if causes.is_empty() { Ok(()) } else { Err(causes.join(", and ")) }
    }
}
