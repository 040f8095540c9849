//! The commands that talk to a gateway.

mod allocate;
mod change;
mod describe;
mod events;
mod files;
mod gateway;
mod get;
mod kind;
mod output;
mod token;

pub(crate) use self::{
    gateway::GatewayFlags,
    output::{printable, say},
};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Create or change fleets and game servers from manifests, all or nothing
    Apply(change::Apply),
    /// List objects, or show one
    Get(get::Get),
    /// Show an object with its history
    Describe(describe::Describe),
    /// Set a fleet's size
    Scale(change::Scale),
    /// Delete objects
    Delete(change::Delete),
    /// Allocate a game server
    Allocate(allocate::Allocate),
    /// Show who did what
    Events(events::Events),
    /// Issue, list and revoke tokens
    #[command(subcommand)]
    Token(token::Token),
    /// Register clusters
    #[command(subcommand)]
    Cluster(change::Cluster),
}

impl Command {
    pub async fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Apply(command) => command.run().await,
            Self::Get(command) => command.run().await,
            Self::Describe(command) => command.run().await,
            Self::Scale(command) => command.run().await,
            Self::Delete(command) => command.run().await,
            Self::Allocate(command) => command.run().await,
            Self::Events(command) => command.run().await,
            Self::Token(command) => command.run().await,
            Self::Cluster(command) => command.run().await,
        }
    }
}

/// A `KEY=VALUE` argument.
fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("must be KEY=VALUE")?;
    Ok((key.to_owned(), value.to_owned()))
}
