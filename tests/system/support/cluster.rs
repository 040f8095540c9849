//! One real Kubernetes node for the whole run, and a namespace on it for each test.

use std::{
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::LazyLock,
};

use serde_json::{Value, json};
use tempfile::NamedTempFile;
use uuid::Uuid;

use super::{
    api::Api,
    eventually, free_ports,
    installation::{Gateway, Installation},
    process::{Finished, Process, run},
    text,
};

const NUMBER: &str = "7";
pub const NODE: &str = "node7";
pub const NODE_ADDRESS: &str = "10.231.7.2";
/// This machine, as pods reach it.
const HOST_ADDRESS: &str = "10.231.7.1";
/// The cluster goes when standard input closes, which is when this process ends.
const KEEPER: &str = r#""$0" up "$1" && read -r _; "$0" down "$1""#;

fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

fn testcluster() -> Command {
    Command::new(repository("tests/cluster/testcluster"))
}

static CLUSTER: LazyLock<Result<Child, String>> = LazyLock::new(|| {
    let check = run(testcluster().arg("check"));
    if !check.succeeded {
        return Err(check.stdout);
    }
    let mut keeper = Command::new("flock");
    keeper
        .args(["-o", "/run/stadion-tests.lock", "sh", "-c", KEEPER])
        .arg(repository("tests/cluster/testcluster"))
        .arg(NUMBER);
    std::os::unix::process::CommandExt::process_group(&mut keeper, 0);
    let mut keeper = keeper.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let kubeconfig = BufReader::new(keeper.stdout.as_mut().unwrap()).lines().next();
    assert!(kubeconfig.is_some(), "the test cluster did not start");
    load_image("localhost/stadion:test");
    kubectl("apply -f").arg(repository("deploy/agent-rbac.yaml")).finish().ok();
    Ok(keeper)
});

pub fn load_image(tag: &str) {
    run(testcluster().args(["image", NUMBER, tag, env!("CARGO_BIN_EXE_stadion")])).ok();
}

pub struct Kubectl(Command);

pub fn kubectl(line: &str) -> Kubectl {
    let mut command = testcluster();
    command.args(["kubectl", NUMBER]).args(line.split_whitespace());
    Kubectl(command)
}

impl Kubectl {
    pub fn arg(mut self, argument: impl AsRef<std::ffi::OsStr>) -> Self {
        self.0.arg(argument);
        self
    }

    pub fn finish(mut self) -> Finished {
        run(&mut self.0)
    }

    pub fn json(self) -> Value {
        serde_json::from_str(&self.arg("-ojson").finish().ok()).unwrap()
    }

    /// Passes `document` as `-f`.
    pub fn given(self, document: &Value) -> String {
        let file = NamedTempFile::new().unwrap();
        std::fs::write(&file, document.to_string()).unwrap();
        self.arg("-f").arg(file.path()).finish().ok()
    }
}

/// A gateway, and a real agent that has only the rights in `deploy/agent-rbac.yaml`.
pub struct OnKubernetes {
    pub agent: Process,
    pub api: Api,
    pub namespace: String,
    pub agent_command: Command,
    pub first_port: u16,
    _central: (Process, Installation),
}

impl OnKubernetes {
    /// None if this machine cannot run a node.
    pub async fn start(agent_flags: &[&str]) -> Option<Self> {
        if let Err(reason) = &*CLUSTER {
            super::skip("a Kubernetes test", reason);
            return None;
        }
        let namespace = format!("test-{:.8}", Uuid::new_v4().to_string());
        kubectl(&format!("create namespace {namespace}")).finish().ok();
        let binding = "create rolebinding agent --clusterrole stadion-agent-pods --serviceaccount stadion-system:stadion-agent";
        kubectl(&format!("-n {namespace} {binding}")).finish().ok();
        let account = format!("-n {namespace} get serviceaccount default");
        super::until("the namespace can take pods", async || kubectl(&account).finish().succeeded)
            .await;

        let installation = Installation::new().await;
        let Gateway { process, mut api } =
            installation.serve(&["--listen", &format!("{HOST_ADDRESS}:0")]).await;
        api.namespace.clone_from(&namespace);
        api.put("/v1/clusters/test", &json!({})).await.is(201);
        let token = api
            .grant(json!({"name": "test-agent", "role": "agent", "cluster": "test"}))
            .await
            .token;
        let mut kubeconfig = kubectl("config view --flatten").json();
        kubeconfig["users"][0]["user"] =
            json!({"token": kubectl("-n stadion-system create token stadion-agent").finish().ok()});
        let path = installation.home.path().join("kubeconfig");
        std::fs::write(&path, kubeconfig.to_string()).unwrap();

        let (mut agent_command, first_port) =
            (super::process::stadion(installation.home.path()), free_ports(30));
        agent_command
            .env("KUBECONFIG", path)
            .env("STADION_URL", &api.url)
            .env("STADION_TOKEN", token);
        agent_command
            .args(["agent", "--sidecar-image=localhost/stadion:test", "--namespace", &namespace])
            .args(agent_flags);
        agent_command.arg(format!(
            "--port-range={first_port}-{},voice={1}-{1}",
            first_port + 28,
            first_port + 29
        ));
        let mut agent = Process::spawn(&mut agent_command);
        agent.line_after("connected to the gateway").await;
        Some(Self {
            agent,
            api,
            namespace,
            agent_command,
            first_port,
            _central: (process, installation),
        })
    }

    pub fn restart_agent(&mut self) {
        self.agent = Process::spawn(&mut self.agent_command);
    }

    /// As the cluster's administrator, in the test's namespace.
    pub fn kubectl(&self, line: &str) -> Kubectl {
        kubectl(&format!("-n {} {line}", self.namespace))
    }

    pub async fn pod(&self, name: &str) -> Value {
        let look = async || {
            serde_json::from_str(&self.kubectl(&format!("get pod {name} -ojson")).finish().stdout)
                .ok()
        };
        eventually(&format!("the pod {name} exists"), look).await
    }

    pub fn pod_names(&self) -> Vec<String> {
        let pods = self.kubectl("get pods").json();
        pods["items"]
            .as_array()
            .unwrap()
            .iter()
            .map(|pod| text(&pod["metadata"]["name"]).to_owned())
            .collect()
    }
}

impl Drop for OnKubernetes {
    fn drop(&mut self) {
        self.agent.kill();
        if std::thread::panicking() {
            eprintln!("{}", self.kubectl("describe pods").finish().stdout);
            eprintln!(
                "{}",
                self.kubectl("logs -l agones.dev/role --all-containers --prefix").finish().stdout
            );
        }
        self.kubectl("delete pods --all --grace-period=1 --wait=false").finish();
    }
}
