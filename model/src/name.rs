//! Names, by Kubernetes's rules, since most of them end up on a pod. Each is one pointer wide, because servers and their
//! indexes hold millions.

use std::{fmt, ops::Deref, str::FromStr};

use arcstr::{ArcStr, literal};
use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub const MAX_NAME: usize = 63;

const MAX_SUBDOMAIN: usize = 253;

/// The naming rule that a value broke, worded to follow the name of its field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct BadName(&'static str);

fn require(holds: bool, rule: &'static str) -> Result<(), BadName> {
    if holds { Ok(()) } else { Err(BadName(rule)) }
}

fn is_word(text: &str, edge: fn(char) -> bool, inner: &str) -> bool {
    text.starts_with(edge)
        && text.ends_with(edge)
        && text.chars().all(|c| edge(c) || inner.contains(c))
}

fn is_dns_word(text: &str) -> bool {
    is_word(text, |c| c.is_ascii_lowercase() || c.is_ascii_digit(), "-")
}

fn is_label_word(text: &str) -> bool {
    text.len() <= MAX_NAME && is_word(text, |c| c.is_ascii_alphanumeric(), "-_.")
}

pub fn dns_label(text: &str) -> Result<(), BadName> {
    require(
        text.len() <= MAX_NAME && is_dns_word(text),
        "must be 1 to 63 lower-case letters, digits or '-', and start and end with a letter or digit",
    )
}

pub fn dns_subdomain(text: &str) -> Result<(), BadName> {
    require(text.len() <= MAX_SUBDOMAIN, "must be at most 253 characters")?;
    require(
        text.split('.').all(is_dns_word),
        "must be lower-case letters, digits, '-' or '.', and start and end with a letter or digit",
    )
}

/// The key of a label or an annotation, or the name of a resource.
pub fn qualified_name(text: &str) -> Result<(), BadName> {
    let name = match text.split_once('/') {
        Some((prefix, name)) => {
            require(
                dns_subdomain(prefix).is_ok(),
                "the part of the key before '/' must be a lower-case DNS name",
            )?;
            name
        }
        None => text,
    };
    require(
        is_label_word(name),
        "the key must be 1 to 63 letters, digits, '-', '_' or '.', start and end with a letter or \
         digit, and may follow a DNS name and '/'",
    )
}

pub fn label_value(text: &str) -> Result<(), BadName> {
    require(
        text.is_empty() || is_label_word(text),
        "the value must be empty or at most 63 letters, digits, '-', '_' or '.', and start and end \
         with a letter or digit",
    )
}

/// The name of a container's port.
pub fn service_name(text: &str) -> Result<(), BadName> {
    require(
        text.len() <= 15
            && is_dns_word(text)
            && !text.contains("--")
            && text.contains(|c: char| c.is_ascii_lowercase()),
        "must be at most 15 lower-case letters, digits or single '-', with at least one letter",
    )
}

// A name is also a label's value on the pod, hence the shorter limit.
fn object_name(text: &str) -> Result<(), BadName> {
    require(text.len() <= MAX_NAME, "must be at most 63 characters")?;
    dns_subdomain(text)
}

macro_rules! checked_text {
    ($(#[$doc:meta])* $name:ident, $rule:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
        #[serde(try_from = "String")]
        #[schema(value_type = String)]
        pub struct $name(ArcStr);

        impl FromStr for $name {
            type Err = BadName;

            fn from_str(text: &str) -> Result<Self, BadName> {
                $rule(text).map(|()| Self(text.into()))
            }
        }

        impl TryFrom<String> for $name {
            type Error = BadName;

            fn try_from(text: String) -> Result<Self, BadName> {
                text.parse()
            }
        }

        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }

        /// The name `default`.
        impl Default for $name {
            fn default() -> Self {
                Self(literal!("default"))
            }
        }
    };
}

checked_text!(
    /// An object's name: a DNS name of at most 63 characters.
    Name,
    object_name
);

checked_text!(
    /// A DNS label. A namespace does not have to be created before it is used.
    Namespace,
    dns_label
);

impl Name {
    /// The name that sorts before all others.
    pub fn first() -> Self {
        Self(literal!("0"))
    }

    /// For `skip_serializing_if`.
    pub fn is_default(&self) -> bool {
        &**self == "default"
    }
}

/// The start of a generated name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct NamePrefix(String);

impl NamePrefix {
    const SUFFIX: usize = 5;
    // No vowels, so that no suffix spells a word.
    const ALPHABET: &[u8] = b"bcdfghjklmnpqrstvwxz2456789";

    pub fn after(name: &Name) -> Self {
        Self(format!("{name}-"))
    }

    /// The prefix, cut to fit, and five random characters.
    pub fn generate(&self, entropy: &mut dyn Rng) -> Name {
        let stem = self.0.chars().take(MAX_NAME - Self::SUFFIX);
        let suffix = (0..Self::SUFFIX)
            .map(|_| char::from(Self::ALPHABET[entropy.random_range(0..Self::ALPHABET.len())]));
        Name(stem.chain(suffix).collect::<String>().into())
    }
}

impl FromStr for NamePrefix {
    type Err = BadName;

    fn from_str(text: &str) -> Result<Self, BadName> {
        dns_subdomain(&format!("{text}x")).map(|()| Self(text.to_owned()))
    }
}

impl TryFrom<String> for NamePrefix {
    type Error = BadName;

    fn try_from(text: String) -> Result<Self, BadName> {
        text.parse()
    }
}

/// Text from another system, made safe to store: no NUL, and at most 1,024 characters.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
#[serde(from = "String")]
#[schema(value_type = String)]
pub struct Text(ArcStr);

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        const MAX_CHARACTERS: usize = 1024;
        if text.len() <= MAX_CHARACTERS && !text.contains('\0') {
            return Self(text.into());
        }
        let storable = |c| if c == '\0' { char::REPLACEMENT_CHARACTER } else { c };
        Self(text.chars().take(MAX_CHARACTERS).map(storable).collect::<String>().into())
    }
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
