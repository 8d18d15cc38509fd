// A function is many small allocations, on which the system's allocator spends a tenth of a campaign.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    mirsmith::cli::main()
}
