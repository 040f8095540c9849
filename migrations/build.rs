fn main() {
    // The macro that embeds the folder cannot tell Cargo about a file that is new.
    println!("cargo::rerun-if-changed=sql");
}
