fn main() -> std::process::ExitCode {
    mirsmith::cli::main()
}
