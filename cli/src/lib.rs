//! The `stadion` program: every role, and the operator's commands.

mod advice;
mod demo_game;
mod dev;
mod operator;
mod roles;
mod signals;

use std::{
    io::{IsTerminal, Write},
    process::ExitCode,
};

use clap::{CommandFactory, Parser, Subcommand};
use tracing_subscriber::EnvFilter;

pub use self::dev::postgres::Postgres;

/// Hosts, scales and allocates dedicated game servers
#[derive(Parser)]
#[command(name = "stadion", version, after_help = "Start with `stadion dev`.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run everything on this machine, with a private Postgres and games as local processes
    Dev(dev::Dev),
    #[command(flatten)]
    Operator(operator::Command),
    /// Run the central roles: gateway, projector and reconciler
    Serve(roles::Serve),
    /// Run one cluster's agent
    Agent(roles::Agent),
    /// Run the SDK server beside a game: with --local on your machine; the agent does so in each pod
    Sidecar(roles::Sidecar),
    /// Answer players' latency probes, over HTTP and UDP
    Ping(roles::Ping),
    /// Build the read models again from the log, while they go on serving
    Rebuild(roles::Rebuild),
    /// Run a small UDP game that answers `ACK: <text>`
    DemoGame(demo_game::DemoGame),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    #[command(hide = true)]
    Supervise(roles::Supervise),
}

impl Command {
    async fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Dev(command) => command.run().await,
            Self::Operator(command) => command.run().await,
            Self::Serve(command) => command.run().await,
            Self::Agent(command) => command.run().await,
            Self::Sidecar(command) => command.run().await,
            Self::Ping(command) => command.run().await,
            Self::Rebuild(command) => command.run().await,
            Self::DemoGame(command) => command.run().await,
            Self::Supervise(command) => command.run().await,
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "stadion", &mut script);
                Ok(std::io::stdout().write_all(&script)?)
            }
        }
    }
}

pub fn main() -> ExitCode {
    let Cli { command } = Cli::parse();
    // The pool would complain of its connections when `dev` stops its own Postgres.
    start_logging(if matches!(command, Command::Dev(_)) {
        "warn,sqlx_core=error"
    } else {
        "warn,stadion=info"
    });
    let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
    // A sidecar runs beside every game, so it gets one thread however large the node is.
    let mut runtime = match command {
        Command::Dev(_) | Command::Serve(_) | Command::Agent(_) => {
            tokio::runtime::Builder::new_multi_thread()
        }
        _ => tokio::runtime::Builder::new_current_thread(),
    };
    let result = runtime.enable_all().build().map_err(anyhow::Error::from).and_then(|runtime| {
        let result = runtime.block_on(command.run());
        runtime.shutdown_background();
        result
    });
    result.map_or_else(|error| advice::report(&error), |()| ExitCode::SUCCESS)
}

fn start_logging(default: &str) {
    let filter = EnvFilter::try_from_env("STADION_LOG").unwrap_or_else(|_| EnvFilter::new(default));
    let logger = tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr);
    match std::env::var("STADION_LOG_FORMAT").as_deref() {
        Ok("json") => logger.json().init(),
        _ => logger.with_ansi(std::io::stderr().is_terminal()).init(),
    }
}
