fn main() -> std::process::ExitCode {
    stadion::main()
}
