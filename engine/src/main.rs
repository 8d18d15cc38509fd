fn main() {
    mirsmith::cli::main()
}
