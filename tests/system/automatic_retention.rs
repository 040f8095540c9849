//! Retention as a setting of the reconciler, and reading its archives back.

use std::{
    fs,
    io::{self, Read, Write},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::Command,
};

use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use reqwest::Method;
use serde_json::{Value, json};

use crate::{
    retention::play_out,
    support::{
        api::{ALLOCATIONS, Api, each},
        database::{copy, number, sql, texts},
        eventually, free_ports,
        installation::{Installation, central},
        manifests::podless_fleet,
        process::{Process, run},
        skip, text, until,
    },
};

/// Where `scripts/setup test` puts SeaweedFS.
const S3_SERVER: &str = "/var/tmp/stadion-seaweedfs/bin/weed";

const EVENTS: &str = "SELECT count(*) FROM events";

pub async fn checkpoint_text(url: &str) -> String {
    let stored = texts(url, "SELECT encode(contents, 'hex') FROM log_checkpoint").await.concat();
    io::read_to_string(GzDecoder::new(&*hex::decode(stored).unwrap())).unwrap()
}

async fn metric(api: &Api, series: &str) -> Option<f64> {
    let page = api.request(Method::GET, "/metrics").send().await.unwrap().text().await.unwrap();
    page.lines().find_map(|line| line.strip_prefix(series)?.trim().parse().ok())
}

/// A scrape leaves out what it cannot read from the database in time.
async fn database_metric(api: &Api, series: &str) -> f64 {
    eventually(&format!("{series} is reported"), async || metric(api, series).await).await
}

fn json_lines(lines: &str) -> Vec<Value> {
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn unzipped(file: &Path) -> String {
    let mut text = String::new();
    GzDecoder::new(fs::File::open(file).unwrap()).read_to_string(&mut text).unwrap();
    text
}

fn only_file_in(folder: PathBuf) -> PathBuf {
    let files = Vec::from_iter(fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()));
    <[_; 1]>::try_from(files).unwrap().into_iter().next().unwrap()
}

#[tokio::test]
async fn two_reconcilers_archive_everything_before_they_drop_it() {
    let installation = Installation::new().await;
    let (folder, url) = (installation.home.path().join("archive"), &installation.database);
    let others =
        "INSERT INTO game_logs VALUES (gen_random_uuid(), now() - interval '1h', 'last words');
                  INSERT INTO refusals VALUES (1, 'default', 'duel', 7)";
    sql(url, others).await;
    let flags = ["--retention=2s", &format!("--archive-to={}", folder.display())];
    let (gateway, _second) = (installation.serve(&flags).await, installation.serve(&flags).await);
    let api = &gateway.api;
    api.apply(&podless_fleet("duel", 2, "192.0.2.1")).await;
    api.post(ALLOCATIONS, &json!({"matchId": "running", "waitSeconds": 30})).await.is(201);
    for id in ["first", "second"] {
        play_out(api, id, 1).await;
        until("all is archived", async || number(url, EVENTS).await == 0).await;
    }
    assert_eq!(metric(api, "stadion_retention_period_seconds").await, Some(2.0));
    assert_eq!(metric(api, "stadion_retention_failing").await, Some(0.0));
    assert_eq!(database_metric(api, "stadion_log_oldest_event_age_seconds").await, 0.0);
    assert!(database_metric(api, "stadion_database_size_bytes").await > 1e6);

    let archive = |task: &str, rest: &str| {
        installation.run(api, format!("archive {task} {} {rest}", folder.display()).trim_end())
    };
    let head = archive("verify", "").ok();
    assert_eq!(installation.run(api, &format!("log verify --expect {head}")).ok(), head);
    let events = json_lines(&archive("search", "second --since 1h").ok());
    let types = each(&events, "/type");
    assert_eq!((types[0], types.last()), ("ServerAllocated", Some(&"ServerRemoved")));
    assert!(types.contains(&"AllocationReleased") && events[0]["data"]["matchId"] == "second");
    assert_eq!(
        json_lines(&archive("search", text(&events[0]["subject"]["allocation"])).ok()),
        events
    );
    assert!(archive("search", "running").stderr.contains("goes on beyond the archive"));
    assert!(archive("search", "second --until 1h").error().contains("no match or allocation"));

    let output = only_file_in(folder.join("game-output"));
    assert_eq!(json_lines(&unzipped(&output))[0]["text"], "last words");
    assert_eq!(json_lines(&unzipped(&only_file_in(folder.join("refusals"))))[0]["count"], 7);
    assert_eq!(fs::metadata(output).unwrap().permissions().mode() & 0o077, 0);
}

#[tokio::test]
async fn nothing_is_dropped_while_the_archive_fails_or_without_a_choice() {
    let installation = Installation::new().await;
    let serve = |flags: &[&str]| run(installation.command().arg("serve").args(flags)).error();
    assert!(serve(&["--retention=1s"]).contains("--archive-to"));
    assert!(serve(&["--discard-history"]).contains("--retention"));
    assert!(
        serve(&["--retention=1s", "--archive-to=a", "--discard-history"])
            .contains("cannot be used with")
    );
    assert!(serve(&["--retention=1s", "--archive-to=gs://a"]).contains("s3://BUCKET/PREFIX"));

    let (place, url) = (installation.home.path().join("archive"), &installation.database);
    fs::write(&place, "not a folder").unwrap();
    let flags = ["--retention=0s", &format!("--archive-to={}", place.display())];
    let gateway = installation.serve(&flags).await;
    let fails = async || metric(&gateway.api, "stadion_retention_failing").await == Some(1.0);
    until("the failure shows", fails).await;
    assert_eq!(number(url, "SELECT min(position) FROM events").await, 1);
    fs::remove_file(&place).unwrap();
    until("it recovers", async || !fails().await && number(url, EVENTS).await == 0).await;
}

#[tokio::test]
async fn a_stuck_webhook_holds_events_back_for_a_limited_time_and_then_skips_them() {
    let (api, installation, gateway) = central().await;
    let (url, paused) =
        (&installation.database, json!({"url": "https://hooks.example.com", "paused": true}));
    api.put("/v1/webhooks/stuck", &paused).await.is(201);
    api.apply(&podless_fleet("duel", 1, "192.0.2.1")).await;
    let created = api.event("type=FleetCreated").await["position"].as_i64().unwrap();
    drop(gateway);

    let horizon = "SELECT coalesce(max(position), 0) FROM log_checkpoint";
    let patient = installation.serve(&["--retention=0s", "--discard-history"]).await;
    until("the earlier events have gone", async || number(url, horizon).await > 0).await;
    assert!(number(url, horizon).await < created);
    let lag = database_metric(&patient.api, "stadion_webhook_lag_seconds{webhook=\"stuck\"}").await;
    assert!(lag > 0.0);
    drop(patient);

    let _gateway = installation
        .serve(&["--retention=0s", "--discard-history", "--webhook-retention=3s"])
        .await;
    let skipped = format!(
        "SELECT count(*) FROM events WHERE type = 'WebhookReplayRequested' AND actor = 'system:retention'
         AND (payload::jsonb #>> '{{event,data,after}}')::bigint >= {created}"
    );
    until("the webhook has skipped ahead", async || number(url, &skipped).await > 0).await;
    assert!(number(url, horizon).await >= created);
}

#[tokio::test]
async fn a_missing_or_altered_file_or_checkpoint_fails_verification() {
    let (api, installation, _gateway) = central().await;
    let (folder, mut files) = (installation.home.path().join("archive"), Vec::new());
    api.apply(&podless_fleet("duel", 2, "192.0.2.1")).await;
    for id in ["m1", "m2", "m3"] {
        play_out(&api, id, 2).await;
        let line = format!("log archive --keep 0s --to {}", folder.display());
        files.push(PathBuf::from(installation.run(&api, &line).ok()));
    }
    let verify = |flags: &str| {
        installation.run(&api, format!("archive verify {} {flags}", folder.display()).trim_end())
    };
    let head = verify("").ok();
    verify(&format!("--expect {head}")).ok();
    let other_head = format!("{}:{}", head.split_once(':').unwrap().0, "0".repeat(64));
    assert!(verify(&format!("--expect {other_head}")).error().contains("has been rewritten"));

    let sound = unzipped(&files[1]);
    let write = |file: &Path, text: &str| {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
        encoder.write_all(text.as_bytes()).unwrap();
        fs::write(file, encoder.finish().unwrap()).unwrap();
    };
    let (first_line, rest) = sound.split_once('\n').unwrap();
    for (text, words) in [
        (&*sound.replace("m2", "mX"), "does not match its hash"),
        (rest, "does not match its hash"),
        (first_line, "does not end with event"),
    ] {
        write(&files[1], text);
        assert!(verify("").error().contains(words), "{words}");
    }
    fs::remove_file(&files[1]).unwrap();
    assert!(verify("").error().contains("lacks the events between"));

    // A file's name cannot hide a gap, whether or not an earlier file is left.
    let named =
        |first: i64, last: i64| folder.join(format!("events-{first:015}-{last:015}.jsonl.gz"));
    let first = json_lines(first_line)[0]["position"].as_i64().unwrap();
    let renamed = named(first - 1, head.split_once(':').unwrap().0.parse().unwrap());
    fs::rename(&files[2], &renamed).unwrap();
    assert!(verify("").error().contains("does not match its hash"));
    let oldest = unzipped(&files[0]);
    fs::remove_file(&files[0]).unwrap();
    assert!(verify("").error().contains("does not begin with event"));
    write(&files[0], &oldest);
    fs::rename(&renamed, &files[2]).unwrap();

    // A run that was killed leaves a shorter file, and the oldest files may have expired.
    write(&files[1], &sound);
    write(&named(first, first), first_line);
    fs::remove_file(&files[0]).unwrap();
    assert_eq!(verify("").ok(), head);

    let edited = checkpoint_text(&installation.database).await.replace("duel", "dual");
    let edit = format!("UPDATE log_checkpoint SET contents = '\\x{}'", hex::encode(edited));
    sql(&installation.database, &edit).await;
    assert!(installation.run(&api, "log verify").error().contains("do not match their hash"));
}

#[tokio::test]
async fn an_archive_verifies_after_a_restore_to_before_its_last_files() {
    let (api, original, gateway) = central().await;
    let folder = original.home.path().join("archive");
    let play_and_archive = async |installation: &Installation, api: &Api, id| {
        play_out(api, id, 2).await;
        let line = format!("log archive --keep 0s --to {}", folder.display());
        PathBuf::from(installation.run(api, &line).ok())
    };
    api.apply(&podless_fleet("duel", 2, "192.0.2.1")).await;
    let oldest = play_and_archive(&original, &api, "m1").await;
    drop(gateway);
    let restored = Installation::on(copy(&original.database).await);

    let gateway = original.serve(&[]).await;
    let lost = play_and_archive(&original, &gateway.api, "m2").await;
    play_and_archive(&original, &gateway.api, "m3").await;
    restored.run(&api, "log restored").ok();
    let gateway = restored.serve(&[]).await;
    play_and_archive(&restored, &gateway.api, "m4").await;

    let verify = || restored.run(&api, &format!("archive verify {}", folder.display())).ok();
    let head = verify();
    restored.run(&api, &format!("log verify --expect {head}")).ok();
    for expired in [oldest, lost] {
        fs::remove_file(expired).unwrap();
        assert_eq!(verify(), head);
    }
}

/// Starts SeaweedFS with the bucket `history`, and returns its address.
async fn start_s3(home: &Path) -> (Process, String) {
    let key = json!({"accessKey": "stadion", "secretKey": "right"});
    let identity = json!({"name": "stadion", "credentials": [key], "actions": ["Admin", "Read", "Write", "List"]});
    fs::write(home.join("s3.json"), json!({"identities": [identity]}).to_string()).unwrap();
    let (mut server, first) = (Command::new(S3_SERVER), free_ports(8));
    server.current_dir(home).args([
        "server",
        "-s3",
        "-s3.config=s3.json",
        "-s3.port.iceberg=0",
        "-dir=.",
    ]);
    server.args([
        "-ip=127.0.0.1",
        "-master.telemetry=false",
        "-master.volumeSizeLimitMB=16",
        "-volume.minFreeSpace=0",
    ]);
    for (port, part) in (first..).step_by(2).zip(["s3", "filer", "master", "volume"]) {
        server.args([format!("-{part}.port={port}"), format!("-{part}.port.grpc={}", port + 1)]);
    }
    let (process, url) = (Process::spawn(&mut server), format!("http://127.0.0.1:{first}"));
    until("the bucket exists", async || {
        let mut curl = Command::new("curl");
        curl.args(["--fail", "--silent", "--noproxy", "*", "--max-time", "5", "--request", "PUT"]);
        curl.args(["--aws-sigv4", "aws:amz:us-east-1:s3", "--user", "stadion:right"]);
        curl.args(["--header", "x-amz-content-sha256: UNSIGNED-PAYLOAD"]);
        run(curl.arg(format!("{url}/history"))).succeeded
    })
    .await;
    (process, url)
}

#[tokio::test]
async fn history_is_archived_to_a_real_s3_server() {
    if !Path::new(S3_SERVER).exists() {
        return skip("the test of S3", "run `scripts/setup test` with micromamba on the PATH");
    }
    let (installation, home) = (Installation::new().await, tempfile::tempdir().unwrap());
    let (_s3, endpoint) = start_s3(home.path()).await;
    let stadion = |secret: &str, line: &str| {
        let mut command = installation.command();
        command.args(line.split(' ')).envs([
            ("AWS_ENDPOINT", &*endpoint),
            ("AWS_ALLOW_HTTP", "true"),
            ("AWS_ACCESS_KEY_ID", "stadion"),
            ("AWS_SECRET_ACCESS_KEY", secret),
            ("NO_PROXY", "127.0.0.1"),
        ]);
        command
    };
    let gateway = installation.serve(&[]).await;
    gateway.api.apply(&podless_fleet("duel", 2, "192.0.2.1")).await;
    play_out(&gateway.api, "m1", 2).await;
    let url = &installation.database;

    let refused = run(&mut stadion("wrong", "log archive --keep 0s --to s3://history/eu")).error();
    assert!(refused.contains("s3://history/eu/events-") && refused.contains("403"), "{refused}");
    assert_eq!(number(url, "SELECT min(position) FROM events").await, 1);

    let line = "serve --roles=reconciler --retention=0s --archive-to=s3://history/eu";
    let _reconciler = Process::spawn(&mut stadion("right", line));
    until("all is archived", async || number(url, EVENTS).await == 0).await;
    let head = run(&mut stadion("right", "archive verify s3://history/eu")).ok();
    assert_eq!(installation.run(&gateway.api, "log verify").ok(), head);
    let found = run(&mut stadion("right", "archive search s3://history/eu m1")).ok();
    assert_eq!(json_lines(&found)[0]["data"]["matchId"], "m1");
    let elsewhere = run(&mut stadion("right", "archive verify s3://history/us")).error();
    assert!(elsewhere.contains("holds no file of events"), "{elsewhere}");
}
