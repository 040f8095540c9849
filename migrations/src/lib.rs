//! The database's schema, embedded so that every package of Stadion carries it.
//!
//! A released migration is never edited. Change the schema by adding another.

/// Takes an advisory lock while it runs, so replicas may start together.
pub static MIGRATOR: sqlx::migrate::Migrator = sqlx::migrate!("./sql");
