use std::collections::BTreeMap;

use axum::Router;
use stadion_outbound::PluginCall;

use crate::{SCALE, at, outbound, serve, text};

const MEMORY: &str = "the plug-in needs too much memory";

async fn publish(fields: &str) -> String {
    let wasm = wat::parse_str(format!("(module {fields})")).unwrap();
    serve(Router::new().fallback(async move || wasm.clone())).await
}

fn scale(body: &str) -> String {
    let imports = include_str!("imports.wat");
    format!(r#"{imports} (func (export "scale") (local $a i64) (local $b i64) {body})"#)
}

async fn run_module(fields: &str, input: &str) -> String {
    let config = BTreeMap::from([("size".into(), "5".into())]);
    let (url, call) = (publish(fields).await, PluginCall { config: &config, ..SCALE });
    text(outbound(true).run_plugin(at(&url), call, input.into()).await)
}

async fn run(body: &str, input: &str) -> String {
    run_module(&scale(body), input).await
}

#[tokio::test]
async fn a_plugin_reads_its_input_and_may_free_its_output() {
    let echo = "(local.set $a (call $alloc (call $input_length)))
        (call $store_u64 (local.get $a) (call $input_load_u64 (i64.const 0)))
        (call $store_u8 (i64.add (local.get $a) (i64.const 8)) (call $input_load_u8 (i64.const 8)))
        (call $answer (local.get $a))
        (call $free (local.get $a))";
    assert_eq!(run(echo, "123456789").await, "123456789");
}

#[tokio::test]
async fn a_plugin_reads_its_config() {
    let look_up = "(call $answer (call $config_get (call $input)))";
    assert_eq!(run(look_up, "size").await, "5");
    assert_eq!(run(look_up, "absent").await, "");
}

#[tokio::test]
async fn nothing_survives_a_call() {
    let module = scale(
        "(call $expect (i32.load (i32.const 0)) (i32.const 0))
        (call $expect (i64.eqz (call $var_get (call $input))) (i32.const 1))
        (i32.store (i32.const 0) (i32.const 1))
        (call $var_set (call $input) (call $input))
        (call $answer (call $var_get (call $input)))",
    );
    let (url, outbound) = (publish(&module).await, outbound(true));
    for _ in 0..2 {
        assert_eq!(text(outbound.run_plugin(at(&url), SCALE, b"key".into()).await), "key");
    }
}

#[tokio::test]
async fn a_module_is_initialized_once_and_the_number_it_returns_is_ignored() {
    let module = r#"(global $runs (mut i32) (i32.const 0))
        (func (export "_initialize") (export "__wasm_call_ctors")
          (global.set $runs (i32.add (global.get $runs) (i32.const 1))))
        (func (export "scale") (result i32)
          (if (i32.ne (global.get $runs) (i32.const 1)) (then unreachable))
          (i32.const 7))"#;
    assert_eq!(run_module(module, "").await, "");
}

#[tokio::test]
async fn an_error_string_is_cut_to_one_short_line() {
    let report = "(call $error_set (call $input))";
    assert_eq!(run(report, "no\ngood").await, "the plug-in reported: no good");
    let expected = format!("the plug-in reported: {}", "é".repeat(200));
    assert_eq!(run(report, &"é".repeat(300)).await, expected);
}

#[tokio::test]
async fn a_trap_or_a_failing_exit_is_an_error() {
    for body in [
        "unreachable",
        "(call $exit (i32.const 2))",
        "(drop (call $random (i32.const -1) (i32.const -1)))",
        "(call $output_set (i64.const -1) (i64.const 1))",
    ] {
        assert!(run(body, "x").await.starts_with("the plug-in crashed: "), "{body}");
    }
    let endless = run_module(r#"(func $self (export "scale") (call $self))"#, "").await;
    assert_eq!(endless, "the plug-in crashed: call stack exhausted");
    assert_eq!(run("(call $answer (call $input)) (call $exit (i32.const 0))", "x").await, "x");
}

#[tokio::test]
async fn stray_addresses_do_no_harm() {
    let stray = "(call $store_u64 (i64.const -1) (call $load_u64 (i64.const -1)))
        (call $store_u64 (i64.const 0) (call $input_load_u64 (i64.const -1)))
        (call $free (i64.const -1))
        (call $answer (call $input))";
    assert_eq!(run(stray, "x").await, "x");
}

#[tokio::test]
async fn an_endless_loop_is_stopped() {
    // Allocating burns nearly all the fuel at once, which spinning would take long to do.
    let spin = "(loop $burn
          (call $free (call $alloc (i64.const 49_800_000)))
          (local.set $a (i64.add (local.get $a) (i64.const 1)))
          (br_if $burn (i64.lt_u (local.get $a) (i64.const 20))))
        (loop $spin (br $spin))";
    assert_eq!(run(spin, "").await, "the plug-in ran too long");
    let at_start = "(func $spin (loop $spin (br $spin))) (start $spin)";
    assert_eq!(run_module(at_start, "").await, "the plug-in ran too long");
}

#[tokio::test]
async fn every_kind_of_memory_is_bounded() {
    for body in [
        "(drop (memory.grow (i32.const 1024)))",
        "(drop (call $alloc (i64.const -1)))",
        "(loop $more (drop (call $alloc (i64.const 1_000_000))) (br $more))",
        "(call $var_set (call $input) (call $alloc (i64.const 2_000_000)))",
    ] {
        assert_eq!(run(body, "x").await, MEMORY, "{body}");
    }
    assert_eq!(run_module("(memory 1025)", "").await, MEMORY);
    assert_eq!(run_module("(table 1_000_000 funcref)", "").await, MEMORY);
    let flood = "(call $answer (call $alloc (i64.const 1_048_577)))";
    assert_eq!(run(flood, "").await, "the answer is over 1 MiB");
}

#[tokio::test]
async fn a_missing_export_or_import_is_named() {
    let missing = r#"the plug-in exports no function "scale" without parameters"#;
    assert_eq!(run_module("", "").await, missing);
    assert_eq!(run_module(r#"(func (export "scale") (param i32))"#, "").await, missing);
    let error = run_module(r#"(import "env" "magic" (func))"#, "").await;
    assert!(error.contains("magic") && error.ends_with("not offered"), "{error}");
}

#[tokio::test]
async fn a_plugin_has_no_files_and_no_network() {
    let probe = "(call $expect (call $prestat (i32.const 3) (i32.const 0)) (i32.const 8))
        (call $expect (call $shutdown (i32.const 3) (i32.const 0)) (i32.const 52))
        (i32.store (i32.const 4) (i32.const 5))
        (drop (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 8)))
        (call $expect (i32.load (i32.const 8)) (i32.const 5))
        (drop (call $http_request (call $input) (i64.const 0)))";
    assert_eq!(run(probe, "").await, "plug-ins may not make HTTP requests");
}

#[tokio::test]
async fn an_hour_of_sleep_passes_at_once() {
    let sleep = "(i64.store (i32.const 24) (i64.const 3_600_000_000_000))
        (drop (call $time (i32.const 1) (i64.const 0) (i32.const 200)))
        (drop (call $poll (i32.const 0) (i32.const 100) (i32.const 1) (i32.const 300)))
        (drop (call $time (i32.const 1) (i64.const 0) (i32.const 208)))
        (call $expect (i32.load (i32.const 300)) (i32.const 1))
        (local.set $b (i64.sub (i64.load (i32.const 208)) (i64.load (i32.const 200))))
        (call $expect (i64.ge_u (local.get $b) (i64.load (i32.const 24))) (i32.const 1))";
    assert_eq!(run(sleep, "").await, "");
}
