//! One process writes the log in single round trips, and the others forward their commands to it.

use std::{cell::Cell, collections::BTreeSet, net::Ipv4Addr, sync::Arc};

use futures::future::{join, join_all};
use rustls::{ClientConfig, RootCertStore, crypto::aws_lc_rs::default_provider};
use stadion_engine::restore::RestoreCommand;
use stadion_eventlog::{Log, SubmitError, WriterPort};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
    task::JoinSet,
};
use tokio_rustls::TlsConnector;

use crate::{
    log::{
        NONE_LEFT, allocate, allocations, by_test, holding_the_lock, keyed, open, persist, stocked,
    },
    support::{
        api::Api,
        database::{connect, execute, number, sql, texts},
        installation::Installation,
        manifests::podless_fleet,
        proxy::{NetworkFault, Proxy},
        until,
    },
};

/// A process with a writer's port.
struct Candidate {
    log: Log,
    _port: JoinSet<()>,
}

async fn candidate(url: &str) -> Candidate {
    let members = async || number(url, "SELECT count(*) FROM log_writers").await;
    let (before, log, mut tasks) = (members().await, open(url).await, JoinSet::new());
    let port = WriterPort::bind(log.clone(), (Ipv4Addr::LOCALHOST, 0).into()).await.unwrap();
    tasks.spawn(async { port.run().await });
    until("it has joined", async || members().await > before).await;
    // A busy machine must not make it seem far from Postgres.
    sql(url, "UPDATE log_writers SET round_trip_microseconds = 0").await;
    Candidate { log, _port: tasks }
}

async fn follower(url: &str) -> Log {
    let log = open(url).await;
    log.forward_commands();
    until("it forwards", async || log.is_forwarding()).await;
    log
}

/// Puts a proxy in front of the only writer, for processes that have yet to connect.
async fn proxy_to_writer(url: &str) -> Proxy {
    let proxy =
        Proxy::to(&texts(url, "SELECT 'tcp://' || address FROM log_writers").await[0]).await;
    sql(url, &format!("UPDATE log_writers SET address = '{}'", proxy.url.replace("tcp://", "")))
        .await;
    proxy
}

async fn do_nothing(log: &Log) -> Result<(), SubmitError> {
    log.submit(by_test(RestoreCommand::FreezeServers(Vec::new()).into())).await.map(drop)
}

/// Allocates with no key, so that nothing is retried, until `is_done`. Returns how many servers it got.
async fn keep_allocating(log: &Log, is_done: impl Fn() -> bool) -> i64 {
    let mut given = 0;
    while !is_done() {
        let answer = log.submit(allocate()).await;
        assert!(answer.is_ok() || answer == NONE_LEFT(), "{answer:?}");
        given += i64::from(answer.is_ok());
    }
    given
}

#[tokio::test]
async fn a_lone_writer_commits_without_asking_for_the_lock_and_learns_a_lost_outcome() {
    let (_, url) = stocked(1).await;
    let proxy = Proxy::to(&url).await;
    let log = open(&proxy.url).await;
    until("a write needs no request for the lock", async || {
        proxy.set(NetworkFault::Clear);
        let is_warm = do_nothing(&log).await.is_ok();
        proxy.set(NetworkFault::Lose(b"lock_head"));
        is_warm && do_nothing(&log).await.is_ok()
    })
    .await;

    proxy.set(NetworkFault::LoseAnswerTo(b"ServerAllocated"));
    assert_eq!(log.submit(keyed("a", "default", "k")).await, Err(SubmitError::Unavailable));
    proxy.set(NetworkFault::Clear);
    persist(&log, keyed("a", "default", "k")).await.unwrap();
    assert_eq!((log.submit(allocate()).await, allocations(&url).await), (NONE_LEFT(), 1));
}

#[tokio::test]
async fn an_append_is_refused_if_any_one_assumption_is_wrong() {
    let (log, url) = stocked(1).await;
    log.submit(keyed("a", "default", "k")).await.unwrap();
    let [a, b] = ["a", "b"].map(|digit| format!("'{}'::uuid", digit.repeat(32)));
    let rows = format!(
        "INSERT INTO gateway_leases VALUES ({a}, now()), ({b}, now() - interval '2 hours');
         INSERT INTO log_writers (process, credential, version, round_trip_microseconds, renewed_at)
         VALUES ({a}, {a}, '', 0, now()), ({b}, {b}, '', 0, now() - interval '2 hours')"
    );
    sql(&url, &rows).await;
    let [only_a, only_b, both] =
        [format!("ARRAY[{a}]"), format!("ARRAY[{b}]"), format!("ARRAY[{a}, {b}]")];
    let right = [
        "hash",
        "epoch",
        "format_level",
        "now()",
        "now() + interval '1 hour'",
        "3600",
        &only_a,
        &only_a,
        &only_a,
    ];
    let passes = async |arguments: [&str; 9]| {
        let check = format!(
            "SELECT count(*) FROM (SELECT * FROM log_head) AS head, check_log_head(true, {})",
            arguments.join(", ")
        );
        number(&url, &check).await == 1
    };
    assert!(passes(right).await);
    for (place, wrong) in [
        (0, "sha256(hash)"),
        (1, "epoch + 1"),
        (2, "format_level - 1"),
        (3, "now() + interval '1 minute'"),
        (4, "now() - interval '1 second'"),
        (6, "'{}'"),
        (6, &both),
        (7, &only_b),
        (8, "ARRAY(SELECT key FROM idempotency_keys)"),
    ] {
        let mut arguments = right;
        arguments[place] = wrong;
        assert!(!passes(arguments).await, "{wrong}");
    }
}

#[tokio::test]
async fn followers_give_each_server_once_and_read_their_own_writes() {
    let (_, url) = stocked(300).await;
    let writer = candidate(&url).await;
    let logs = [writer.log.clone(), follower(&url).await, follower(&url).await];
    let given = join_all(logs.iter().cycle().take(30).enumerate().map(async |(client, log)| {
        let mut servers = Vec::new();
        for number in 0..10 {
            let submission = keyed("a", "default", &format!("{client}-{number}"));
            let outcome = persist(log, submission.clone()).await.unwrap();
            let allocation = &outcome.allocations()[0];
            assert!(log.read(|state| state.server_of_allocation(allocation.id).is_some()));
            if number == 5 {
                assert_eq!(persist(&logs[1], submission).await.unwrap(), outcome);
            }
            servers.push(allocation.game_server_uid);
        }
        servers
    }));
    assert_eq!(BTreeSet::from_iter(given.await.into_iter().flatten()).len(), 300);
    for log in &logs {
        assert_eq!(persist(log, allocate()).await, NONE_LEFT());
        assert!(log.state() == open(&url).await.state());
    }
}

#[tokio::test]
async fn a_writer_that_resigns_or_is_further_from_postgres_hands_over_without_failing_a_command() {
    let (_, url) = stocked(3000).await;
    let [first, second, third] =
        [candidate(&url).await, candidate(&url).await, candidate(&url).await];
    until("the oldest writes", async || second.log.is_forwarding() && third.log.is_forwarding())
        .await;
    // A process that joins again measures its distance again, which under load is a matter of chance.
    let keep_distance = "
        CREATE FUNCTION keep_distance() RETURNS trigger LANGUAGE plpgsql AS
            'BEGIN NEW.round_trip_microseconds := OLD.round_trip_microseconds; RETURN NEW; END';
        CREATE TRIGGER keep_distance BEFORE UPDATE OF credential ON log_writers
            FOR EACH ROW EXECUTE FUNCTION keep_distance()";
    sql(&url, keep_distance).await;
    let is_done = Cell::new(false);
    let hand_over = async {
        first.log.resign().await;
        until("the next writes", async || !second.log.is_forwarding() && third.log.is_forwarding())
            .await;
        let far = "UPDATE log_writers SET round_trip_microseconds = CASE
            WHEN joined_at < (SELECT max(joined_at) FROM log_writers) THEN 9000000 ELSE 0 END";
        until("the nearest writes", async || {
            sql(&url, far).await;
            second.log.is_forwarding() && !third.log.is_forwarding()
        })
        .await;
        is_done.set(true);
    };
    let clients = [&first, &second, &third].map(|one| keep_allocating(&one.log, || is_done.get()));
    let (given, ()) = join(join_all(clients), hand_over).await;
    assert_eq!(allocations(&url).await, given.iter().sum::<i64>());
}

#[tokio::test]
async fn a_follower_that_loses_the_writer_repeats_keyed_commands_and_then_writes_for_itself() {
    let (_, url) = stocked(3).await;
    let _writer = candidate(&url).await;
    let proxy = proxy_to_writer(&url).await;
    let log = follower(&url).await;
    proxy.set(NetworkFault::Silent);
    let (with_key, without) =
        join(log.submit(keyed("a", "default", "k")), log.submit(allocate())).await;
    assert_eq!((with_key.is_ok(), without), (true, Err(SubmitError::Unavailable)));
    log.submit(allocate()).await.unwrap();
    assert!(!log.is_forwarding());

    // The two commands reach the writer only now.
    proxy.set(NetworkFault::Clear);
    until("it forwards again", async || log.is_forwarding()).await;
    do_nothing(&log).await.unwrap();
    assert_eq!(allocations(&url).await, 2);
}

#[tokio::test]
async fn a_slow_commit_is_not_taken_for_the_loss_of_the_writer() {
    let (_, url) = stocked(1).await;
    let _writer = candidate(&url).await;
    let log = follower(&url).await;
    let slow = "CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(2.2); RETURN NULL; END';
        CREATE TRIGGER slow AFTER INSERT ON events FOR EACH ROW EXECUTE FUNCTION slow()";
    sql(&url, slow).await;
    log.submit(allocate()).await.unwrap();
}

#[tokio::test]
async fn the_migration_runs_again_after_an_older_dump_has_been_restored_over_it() {
    let (_, url) = stocked(1).await;
    sql(
        &url,
        "DELETE FROM _sqlx_migrations WHERE version > 5; UPDATE log_head SET format_level = 1",
    )
    .await;
    open(&url).await.database().raise_format_level().await.unwrap();
    let _writer = candidate(&url).await;
    follower(&url).await.submit(allocate()).await.unwrap();
}

#[tokio::test]
async fn a_command_is_not_committed_once_its_sender_has_a_new_credential() {
    let (_, url) = stocked(1).await;
    let _writer = candidate(&url).await;
    let log = follower(&url).await;
    let mut holder = holding_the_lock(&url).await;
    execute(
        &mut holder,
        "UPDATE log_writers SET credential = gen_random_uuid() WHERE address IS NULL",
    )
    .await;
    let (answer, ()) = join(log.submit(allocate()), execute(&mut holder, "COMMIT")).await;
    // The follower may have noticed first, and written for itself.
    assert!(answer.is_ok() || answer == Err(SubmitError::Unavailable), "{answer:?}");
    until("it forwards again", async || do_nothing(&log).await.is_ok() && log.is_forwarding())
        .await;
    assert_eq!(allocations(&url).await, i64::from(answer.is_ok()));
}

#[tokio::test]
async fn a_caller_who_leaves_during_the_previous_commit_takes_no_server() {
    let (log, url) = stocked(1).await;
    let mut holder = holding_the_lock(&url).await;
    let waiting = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";
    let writer_waits = || until("the writer waits", async || number(&url, waiting).await == 1);
    let leave = async {
        writer_waits().await;
        tokio::select! {
            biased;
            answer = log.submit(allocate()) => panic!("{answer:?}"),
            () = writer_waits() => {}
        }
        execute(&mut holder, "COMMIT").await;
    };
    join(do_nothing(&log), leave).await.0.unwrap();
    do_nothing(&log).await.unwrap();
    assert_eq!(allocations(&url).await, 0);
}

#[tokio::test]
async fn the_writers_port_tells_nothing_to_a_process_that_is_not_in_the_database() {
    let (_, url) = stocked(1).await;
    let _writer = candidate(&url).await;
    let _accepted = follower(&url).await;
    let row = sqlx::query_as(
        "SELECT address, certificate, credential FROM log_writers WHERE address IS NOT NULL",
    );
    let (address, certificate, credential): (String, Vec<u8>, uuid::Uuid) =
        row.fetch_one(&mut connect(&url).await).await.unwrap();
    let mut roots = RootCertStore::empty();
    roots.add(certificate.into()).unwrap();
    let config = ClientConfig::builder_with_provider(default_provider().into())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_root_certificates(roots)
        .with_no_client_auth();
    let stream = TcpStream::connect(address).await.unwrap();
    let mut stream = TlsConnector::from(Arc::new(config))
        .connect("log-writer".try_into().unwrap(), stream)
        .await
        .unwrap();
    // Whoever can read the table has only the digest of a secret.
    stream.write_all(credential.as_bytes()).await.unwrap();
    let mut received = Vec::new();
    stream.read_to_end(&mut received).await.unwrap_err();
    assert_eq!(received, b"");
}

#[tokio::test]
async fn gateways_find_each_other_with_no_setting_and_one_takes_over_from_another() {
    let installation = Installation::new().await;
    let mut gateways = [installation.serve(&[]).await, installation.serve(&[]).await];
    let forwarding =
        async |apis: [&Api; 2]| [apis[0].is_forwarding().await, apis[1].is_forwarding().await];
    until("one forwards to the other", async || {
        gateways.swap(0, 1);
        forwarding([&gateways[0].api, &gateways[1].api]).await == [Some(false), Some(true)]
    })
    .await;
    let api = gateways[1].api.clone();
    api.apply(&podless_fleet("duel", 2, "192.0.2.1")).await;
    api.fleet_ready("duel", 2).await;
    api.allocate().await.is(201);
    gateways[0].process.terminate();
    api.allocate().await.is(201);
    assert_eq!(api.is_forwarding().await, Some(false));
}
