//! Issuing, listing and revoking tokens.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use jiff::SignedDuration;
use reqwest::Method;
use serde_json::{Value, json};
use stadion_domain::{
    access::{Grant, Role, Scope},
    id::TokenId,
    name::{Name, Namespace},
};
use stadion_eventlog::Log;
use stadion_protocol::{
    client::{fetch, send},
    rest::{IssuedToken, TokenRequest},
};

use super::{
    duration,
    gateway::GatewayFlags,
    kind::Kind,
    output::{FormatFlag, say},
};
use crate::{
    dev::provision,
    roles::{DatabaseFlags, KeyFlags},
};

const PATH: &str = "/v1/tokens";
const ROLES: [&str; 5] = ["admin", "operator", "allocator", "viewer", "agent"];

#[derive(clap::Subcommand)]
pub(crate) enum Token {
    /// Issue a token, and print it this once
    Create {
        /// Whose it is, as the log will show it
        name: String,
        #[arg(long, value_parser = PossibleValuesParser::new(ROLES).try_map(|name| name.parse::<Role>()))]
        role: Role,
        /// Limit it to this namespace; may be repeated
        #[arg(short, long = "namespace", value_delimiter = ',', value_name = "NAMESPACE")]
        namespaces: Vec<Namespace>,
        /// The cluster of an agent's token
        #[arg(long, required_if_eq("role", "agent"))]
        cluster: Option<Name>,
        /// Such as 12h or 90d [default: 30d; for an agent, as long as your own token lasts]
        #[arg(long, value_parser = duration, value_name = "TIME")]
        lifetime: Option<SignedDuration>,
        #[command(flatten)]
        gateway: GatewayFlags,
    },
    /// List the tokens that are valid
    List(List),
    /// End a token at once
    Revoke {
        id: TokenId,
        #[command(flatten)]
        gateway: GatewayFlags,
    },
    /// Issue the first admin token, from the database and the signing key
    Bootstrap {
        /// Whose it is, as the log will show it
        #[arg(default_value = "admin")]
        name: String,
        /// No token that it issues can outlive it
        #[arg(long, value_parser = duration, default_value = "365d", value_name = "TIME")]
        lifetime: SignedDuration,
        #[command(flatten)]
        database: DatabaseFlags,
        #[command(flatten)]
        key: KeyFlags,
    },
}

#[derive(clap::Args)]
pub(crate) struct List {
    #[command(flatten)]
    format: FormatFlag,
    #[command(flatten)]
    gateway: GatewayFlags,
}

impl Token {
    pub async fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Create { name, role, namespaces, cluster, lifetime, gateway } => {
                let namespaces =
                    Scope((!namespaces.is_empty()).then(|| namespaces.into_iter().collect()));
                let lifetime_seconds = lifetime.map(|time| time.as_secs());
                let body =
                    TokenRequest { name, role: Some(role), namespaces, cluster, lifetime_seconds };
                let IssuedToken { token, info } =
                    fetch(gateway.client()?.request(Method::POST, PATH).json(&body)).await?;
                eprintln!("Token {} is valid until {:.0}.", info.id, info.expires_at);
                say(token)
            }
            Self::List(List { format, gateway }) => {
                let tokens: Vec<Value> = gateway.client()?.list(PATH, &[]).await?;
                format.output.print(&json!({"items": tokens}), Kind::Token.columns(), &tokens)
            }
            Self::Revoke { id, gateway } => {
                send(gateway.client()?.request(Method::DELETE, &format!("{PATH}/{id}"))).await?;
                say(format_args!("token/{id} revoked"))
            }
            Self::Bootstrap { name, lifetime, database, key } => {
                let (key, lifetime) = (key.load()?, Some(lifetime));
                let grant = Grant {
                    name: name.into(),
                    role: Role::Admin,
                    namespaces: Scope::ALL,
                    cluster: None,
                    lifetime,
                };
                say(provision::issue(&Log::open(database.open().await?).await?, &key, grant)
                    .await?)
            }
        }
    }
}
