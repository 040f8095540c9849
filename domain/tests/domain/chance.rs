//! Commands at random: mostly such as would move things along, and some stale, early or wrong.

use jiff::{SignedDuration, Timestamp};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus, seq::IteratorRandom};
use serde_json::{Value, json};
use stadion_domain::{
    access::{Grant, Role, Scope},
    allocation::AllocationRequest,
    autoscale::{Advice, Ticket},
    cluster::{AgentProfile, ClusterSpec, Runtime},
    command::{AgentSession, Command, Precondition, Target},
    drain::{DrainRequest, Warning},
    id::{GatewayId, PodUid, Position},
    name::{Name, Namespace},
    plan::plan,
    pod::{Binding, Ending, Goal, Observation, Site, StrayPod},
    sdk::{NumberedCall, SdkCall},
    server::Server,
    spec::Manifest,
    state::State,
};

pub struct Chance(Xoshiro256PlusPlus);

impl Chance {
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    pub fn below(&mut self, end: u32) -> u32 {
        self.0.random_range(0..end)
    }

    pub fn pick<T>(&mut self, items: impl IntoIterator<Item = T>) -> Option<T> {
        items.into_iter().choose(&mut self.0)
    }

    fn name(&mut self, stem: &str) -> Name {
        format!("{stem}{}", self.below(2)).parse().unwrap()
    }

    pub fn namespace(&mut self) -> Namespace {
        if self.below(8) == 0 { "other" } else { "default" }.parse().unwrap()
    }

    fn labels(&mut self) -> Value {
        let key = self.pick(["mode", "mode", "agones.dev/sdk-map", "agones.dev/fleet"]).unwrap();
        if self.below(3) == 0 { json!({}) } else { json!({key: self.name("v")}) }
    }

    pub fn request(&mut self) -> AllocationRequest {
        let selectors: Vec<_> = (0..self.below(3)).map(|_| self.selector()).collect();
        let scheduling = self.pick(["Packed", "Distributed"]);
        let mut body = json!({"selectors": selectors, "scheduling": scheduling, "metadata": {"labels": self.labels()}, "matchId": self.name("m")});
        body["priorities"] = self.priorities();
        if self.below(2) == 0 {
            let action = self.pick(["Increment", "Increment", "Decrement"]);
            body["counters"] = json!({&*self.name("k"): {"action": action, "amount": self.below(3), "capacity": self.capacity()}});
            body["lists"] = json!({&*self.name("k"): {"addValues": self.values(), "deleteValues": self.values(), "capacity": self.capacity()}});
        }
        AllocationRequest::parse(body, &Namespace::default()).unwrap()
    }

    fn selector(&mut self) -> Value {
        let (key, stem) = self
            .pick([("mode", "v"), ("agones.dev/sdk-map", "v"), ("agones.dev/fleet", "f")])
            .unwrap();
        let terms = match self.below(6) {
            0 | 1 => {
                json!([{"key": key, "operator": self.pick(["In", "NotIn"]), "values": [self.name(stem), self.name(stem)]}])
            }
            2 => json!([{"key": key, "operator": self.pick(["Exists", "DoesNotExist"])}]),
            _ => json!([]),
        };
        let labels = if self.below(2) == 0 { self.labels() } else { json!({}) };
        let mut selector = json!({"matchLabels": labels, "matchExpressions": terms, "gameServerState": self.pick(["Ready", "Ready", "Allocated"])});
        let (key, min, max) = (self.name("k"), self.below(3), self.pick([0, 2, 3]));
        match self.below(8) {
            0 => selector["counters"] = json!({&*key: {"minAvailable": min, "maxAvailable": max}}),
            1 => selector["counters"] = json!({&*key: {"minCount": min, "maxCount": max}}),
            2 => selector["lists"] = json!({&*key: {"minAvailable": min, "maxAvailable": max}}),
            3 => selector["lists"] = json!({&*key: {"containsValue": self.name("p")}}),
            4 => selector["players"] = json!({"minAvailable": min, "maxAvailable": 3}),
            _ => {}
        }
        selector
    }

    fn priorities(&mut self) -> Value {
        let count = self.pick([0, 1, 1, 2]).unwrap();
        let priority = |_| json!({"type": self.pick(["Counter", "List"]), "key": self.name("k"), "order": self.pick(["Ascending", "Descending"])});
        (0..count).map(priority).collect()
    }

    fn capacity(&mut self) -> Option<u32> {
        (self.below(4) == 0).then(|| self.below(5))
    }

    fn values(&mut self) -> Vec<Name> {
        (0..self.below(3)).map(|_| self.name("p")).collect()
    }

    /// Sometimes overfull, and sometimes with more keys than the index takes.
    fn declare_counts(&mut self, spec: &mut Value) {
        for key in 0..self.pick([0, 1, 2, 2, 5]).unwrap() {
            spec["counters"][format!("k{key}")] =
                json!({"count": self.below(3), "capacity": 1 + self.below(4)});
            spec["lists"][format!("k{key}")] =
                json!({"capacity": self.below(4), "values": [self.name("p")]});
        }
        spec["players"] =
            json!(self.capacity().map(|capacity| json!({"initialCapacity": capacity})));
    }

    fn change_counts(&mut self) -> SdkCall {
        let mut list =
            || json!({"remove": self.values(), "capacity": self.capacity(), "add": self.values()});
        let (list, players) = (list(), list());
        let counter = json!({"capacity": self.capacity(), "add": i64::from(self.below(5)) - 2});
        let change = json!({"counters": {&*self.name("k"): counter}, "lists": {&*self.name("k"): list}, "players": (self.below(3) == 0).then_some(players)});
        SdkCall::ChangeCounts(serde_json::from_value(change).unwrap())
    }

    pub fn command(&mut self, state: &State, now: Timestamp) -> Command {
        loop {
            let server = self.pick(state.objects().servers.values());
            let command = match self.below(100) {
                _ if state.clusters().all(|cluster| !cluster.agent.is_up())
                    && self.below(2) == 0 =>
                {
                    self.for_cluster(state)
                }
                0..7 => Some(self.apply()),
                7..11 => self.for_fleet(state),
                11..16 => self.for_cluster(state),
                16..18 => self.for_token(state),
                18..21 => self.for_autoscaler(state),
                21..36 => self.pick(plan(state, now)),
                36..45 => {
                    Some(Command::Allocate { namespace: self.namespace(), request: self.request() })
                }
                45..80 => server.and_then(|server| self.progress(state, server)),
                _ => server.and_then(|server| self.upset(state, server)),
            };
            if let Some(command) = command {
                return command;
            }
        }
    }

    fn apply(&mut self) -> Command {
        let mut metadata = json!({"labels": self.labels()});
        let mut spec = json!({"template": {"spec": {"containers": [{"name": "game", "image": self.name("i")}]}}});
        if self.below(5) == 0 {
            metadata["annotations"] =
                json!({"agones.dev/dev-address": format!("192.0.2.{}", self.below(2))});
        }
        self.declare_counts(&mut spec);
        let kind = if self.below(3) == 0 { "GameServer" } else { "Fleet" };
        if kind == "Fleet" {
            let (template, scheduling) = (
                json!({"metadata": metadata.take(), "spec": spec}),
                self.pick(["Packed", "Distributed"]),
            );
            spec = json!({"replicas": self.below(7), "scheduling": scheduling, "priorities": self.priorities(), "template": template});
            spec["strategy"] = self.strategy();
            spec["allocationOverflow"] = json!({"labels": self.labels()});
        }
        metadata["name"] = json!(self.name("f"));
        self.declare(json!({"apiVersion": "agones.dev/v1", "kind": kind, "metadata": metadata, "spec": spec}))
    }

    fn declare(&mut self, document: Value) -> Command {
        let manifests = Manifest::parse_all(vec![document], Some(&self.namespace())).unwrap();
        Command::Apply { manifests, precondition: Precondition::None, dry_run: false }
    }

    fn for_fleet(&mut self, state: &State) -> Option<Command> {
        let found = self.pick(state.objects().fleets.values())?;
        let fleet = target(&found.namespace, &found.name);
        Some(match self.below(16) {
            3 => Command::PauseRollout(fleet),
            4..7 => Command::ResumeRollout(fleet),
            7 => Command::UndoRollout {
                fleet,
                uid: found.uid,
                revision: self.pick(found.revisions())?.clone(),
            },
            8..11 => Command::DrainFleet(fleet, self.drain().filter(|_| found.drain.is_none())),
            0 => Command::DeleteFleet { fleet, force: self.below(2) == 0 },
            1 => Command::GrowFleet(found.uid),
            2 => Command::RemoveFleet(found.uid),
            _ => Command::ScaleFleet { fleet, replicas: self.below(8) },
        })
    }

    pub fn strategy(&mut self) -> Value {
        let mut amount =
            || self.pick([json!(1), json!(3), json!("1%"), json!("25%"), json!("99%")]);
        let mut strategy =
            json!({"rollingUpdate": {"maxSurge": amount(), "maxUnavailable": amount()}});
        match self.below(5) {
            0 => strategy["type"] = json!("Recreate"),
            1 | 2 => {
                let steps: Vec<_> = (0..self.below(3))
                    .map(|_| json!({"weight": 1 + self.below(100), "durationSeconds": self.pick([None, Some(0), Some(20)])}))
                    .collect();
                strategy["canary"] = json!({"steps": steps, "readyDeadlineSeconds": 40, "minMatches": self.below(20)});
            }
            _ => {}
        }
        strategy
    }

    /// Those that count use the key `k0`.
    pub fn policy(&mut self) -> Value {
        let size = self.pick([json!(0), json!(1), json!(4), json!("30%")]).unwrap();
        let min = if size.is_string() { 4 } else { self.pick([0, 4, 5]).unwrap() };
        let capacity = json!({"key": "k0", "bufferSize": size, "minCapacity": min, "maxCapacity": self.pick([7, 30])});
        match self.below(5) {
            0 => json!({"type": "Counter", "counter": capacity}),
            1 => json!({"type": "List", "list": capacity}),
            2 => {
                json!({"type": "Predictive", "predictive": {"minReplicas": min, "maxReplicas": 10}})
            }
            _ => {
                json!({"type": "Buffer", "buffer": {"bufferSize": size, "minReplicas": min, "maxReplicas": 10}})
            }
        }
    }

    fn for_autoscaler(&mut self, state: &State) -> Option<Command> {
        let Some(found) =
            self.pick(state.objects().autoscalers.values()).filter(|_| self.below(2) == 0)
        else {
            let chain = [
                json!({"id": "ask", "type": "Webhook", "webhook": {"url": "http://scaler.example"}}),
                self.policy(),
            ];
            let policy = self.pick([json!({"type": "Chain", "chain": chain}), chain[1].clone()])?;
            let spec = json!({"fleetName": self.name("f"), "policy": policy, "scaleDownDelaySeconds": self.pick([0, 10])});
            let metadata = json!({"name": self.name("a")});
            return Some(self.declare(json!({"apiVersion": "autoscaling.agones.dev/v1", "kind": "FleetAutoscaler", "metadata": metadata, "spec": spec})));
        };
        let advice =
            self.pick([Advice::Keep, Advice::Replicas(3), Advice::Failed("status 500".into())])?;
        Some(match self.below(2) {
            0 => Command::DeleteAutoscaler(target(&found.namespace, &found.name)),
            _ => Command::Advise {
                ticket: Ticket { autoscaler: found.uid, version: found.version, entry: 0 },
                advice,
            },
        })
    }

    fn drain(&mut self) -> Option<DrainRequest> {
        let request = DrainRequest {
            deadline_seconds: Some(self.below(20)),
            reason: None,
            force: self.below(2) == 0,
        };
        (self.below(3) == 0).then_some(request)
    }

    /// Begins or ends a drain, a warning or a quarantine.
    fn set_aside(&mut self, state: &State, server: &Server) -> Option<Command> {
        let (target, request) = (target(&server.namespace, &server.name), self.drain());
        match self.below(4) {
            0 => Some(Command::DrainServer(target, request)),
            1 => Some(Command::Quarantine(target, request.map(|_| "odd".into()))),
            2 => {
                let warning = request
                    .map(|_| Warning { reason: "its node is cordoned".into(), deadline: None });
                observe(state, server, Observation::Warned(warning))
            }
            _ => {
                let (cluster, node) =
                    (server.cluster.clone()?.name, server.site.as_ref()?.node_name.clone());
                Some(Command::DrainNode { cluster, node, request })
            }
        }
    }

    fn for_cluster(&mut self, state: &State) -> Option<Command> {
        let (name, precondition) = (self.name("c"), Precondition::None);
        let Some(cluster) = state.cluster_named(&name).filter(|_| self.below(10) > 0) else {
            let spec = ClusterSpec {
                labels: serde_json::from_value(self.labels()).unwrap(),
                ..Default::default()
            };
            return Some(Command::PutCluster { name, spec, precondition });
        };
        let session = AgentSession {
            cluster: cluster.uid,
            generation: cluster.agent.generation().unwrap_or_default(),
        };
        let stray = StrayPod {
            namespace: self.namespace(),
            name: self.name("p"),
            uid: PodUid::random(&mut self.0),
            finished: true,
        };
        let profile = AgentProfile {
            identity: (*name).into(),
            runtime: Runtime::Kubernetes,
            version: "1".into(),
            namespaces: Scope((self.below(4) == 0).then(|| [Namespace::default()].into())),
            port_ranges: ["default".into()].into(),
            keys: vec![[("kty".into(), "EC".into())].into()],
        };
        Some(match self.below(12) {
            0 => Command::DeleteCluster { name, precondition, force: self.below(2) == 0 },
            1 | 2 => Command::LoseAgent(session),
            3 => Command::ReportStrays { session, pods: vec![stray] },
            _ => Command::ConnectAgent {
                cluster: cluster.uid,
                gateway: self.gateway(),
                profile,
                standby: self.below(4) == 0,
            },
        })
    }

    fn gateway(&mut self) -> GatewayId {
        GatewayId(uuid::Uuid::from_u128(self.below(2).into()))
    }

    fn for_token(&mut self, state: &State) -> Option<Command> {
        if self.below(3) == 0 {
            return self.pick(state.objects().tokens.keys()).copied().map(Command::RevokeToken);
        }
        let cluster = self.pick([None, Some("c0".parse().unwrap())])?;
        let (role, lifetime) = (
            if cluster.is_some() { Role::Agent } else { Role::Viewer },
            Some(SignedDuration::from_secs(90)),
        );
        Some(Command::IssueToken(Grant {
            name: "someone".into(),
            role,
            namespaces: Scope::ALL,
            cluster,
            lifetime,
        }))
    }

    /// What a working agent or game would do next.
    fn progress(&mut self, state: &State, server: &Server) -> Option<Command> {
        match server.goal() {
            Goal::Remove => observe(state, server, Observation::Gone),
            Goal::Run if server.pod == Binding::Unbound => observe(state, server, self.created()),
            Goal::Run if server.site.is_none() && self.below(4) > 0 => {
                observe(state, server, self.located())
            }
            Goal::Run if !server.sidecar.is_up() => {
                let calls = vec![NumberedCall {
                    number: server.last_call + 1,
                    call: SdkCall::Ready { seen: None },
                }];
                Some(Command::ConnectSidecar { server: server.uid, gateway: self.gateway(), calls })
            }
            Goal::Run | Goal::Keep => None,
        }
    }

    fn created(&mut self) -> Observation {
        let ports =
            serde_json::from_value(json!([{"name": "default", "port": 7000 + self.below(9)}]))
                .unwrap();
        Observation::Created { pod: PodUid::random(&mut self.0), ports }
    }

    fn located(&mut self) -> Observation {
        Observation::Located(Site::at([198, 51, 100, self.below(4) as u8].into()))
    }

    fn upset(&mut self, state: &State, server: &Server) -> Option<Command> {
        let seen = server.last_allocation.filter(|_| self.below(3) > 0);
        let call = match self.below(42) {
            36.. => return self.set_aside(state, server),
            26..36 => self.change_counts(),
            24 | 25 => {
                return observe(
                    state,
                    server,
                    Observation::Stalled((self.below(3) > 0).then(|| "Unschedulable: full".into())),
                );
            }
            0 => return observe(state, server, self.created()),
            1 => return observe(state, server, self.located()),
            2 => return observe(state, server, Observation::Gone),
            3 => return observe(state, server, Observation::Terminating),
            4 => return observe(state, server, Observation::Refused { reason: "no\0room".into() }),
            5 => {
                return observe(
                    state,
                    server,
                    Observation::Ended(Ending::exited(self.below(2) as i32, None)),
                );
            }
            6 => {
                return Some(Command::DeleteServer {
                    server: target(&server.namespace, &server.name),
                });
            }
            7 => {
                return Some(Command::LoseSidecars(vec![(
                    server.uid,
                    server.sidecar.generation().unwrap_or(Position(1)),
                )]));
            }
            // As from a plan that is long out of date.
            8 | 9 => {
                return Some(Command::RetireServers(
                    state.objects().servers.keys().copied().collect(),
                ));
            }
            10 => SdkCall::Shutdown,
            11 => SdkCall::ReportUnhealthy,
            12 => SdkCall::Allocate,
            13 | 14 => SdkCall::Reserve { seconds: self.below(3).into(), seen },
            15 => SdkCall::ExpireReservation,
            16..19 => SdkCall::SetLabel {
                key: "map".into(),
                value: self.pick(["v0", "v1", "not valid"])?.into(),
            },
            19 => SdkCall::SetAnnotation {
                key: "note".into(),
                value: self.pick(["\u{1f3ae}\"'\\", "\0"])?.into(),
            },
            _ => SdkCall::Ready { seen },
        };
        let number = server.last_call + u64::from(self.below(8) > 0);
        Some(Command::CallSdk { server: server.uid, calls: vec![NumberedCall { number, call }] })
    }
}

fn target(namespace: &Namespace, name: &Name) -> Target {
    Target { namespace: namespace.clone(), name: name.clone(), precondition: Precondition::None }
}

fn observe(state: &State, server: &Server, observation: Observation) -> Option<Command> {
    let cluster = state.cluster(server.cluster.as_ref()?.uid)?;
    let session = AgentSession { cluster: cluster.uid, generation: cluster.agent.generation()? };
    Some(Command::ReportPods { session, observations: vec![(server.uid, observation)] })
}
