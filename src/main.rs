fn main() -> std::process::ExitCode {
    querycluster::cli::main()
}
