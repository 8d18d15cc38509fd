//! The `mirsmith` command. Not a library interface.

mod check;
mod closing;
mod equiv;
mod flags;
mod fuzz;
mod generate;
mod import;
mod lift;
mod opt;
mod output;
mod passes;
mod reduce;
mod replay;
mod results;
mod run;
mod show;
mod spelling;
mod terminal;
mod triage;
mod verify;

use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};

use clap::{CommandFactory, Parser, Subcommand};

use crate::llvm::Cancel;

/// How a command ended. The numbers are promised.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Exit {
    Clean = 0,
    Finding = 1,
    Error = 2,
    Inconclusive = 3,
}

impl Exit {
    fn of(has_finding: bool, is_assured: bool) -> Exit {
        match (has_finding, is_assured) {
            (true, _) => Exit::Finding,
            (false, true) => Exit::Clean,
            (false, false) => Exit::Inconclusive,
        }
    }
}

/// An error is printed as it is, and ends the command with [`Exit::Error`].
type Result<T = Exit> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const EXAMPLES: &str = "\
Examples:
  mirsmith fuzz                                  a short campaign on the built-in passes
  mirsmith fuzz --llc llc-22 -run-pass=riscv-vector-peephole --time 60s
  mirsmith check --llc llc-22 program.ll         which pass breaks a function?
  mirsmith check --llc build/bin/llc llvm/test/CodeGen/RISCV
  mirsmith reduce --llc llc-22 -run-pass=machine-cse crash.mir

Flags take one dash or two, and `=` or a space. With --llc, any other flag goes to llc.
Exit codes: 0 clean, 1 a finding, 2 bad usage or unreadable input, 3 no finding, but not all was checked.";

/// Finds wrong code in LLVM's AMDGPU and RISC-V machine passes
#[derive(Parser)]
#[command(name = "mirsmith", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print each llc command that is run
    #[arg(short = 'v', global = true)]
    logs_commands: bool,
}

#[derive(Subcommand)]
enum Command {
    Fuzz(fuzz::Args),
    Gen(generate::Args),
    Check(check::Args),
    Equiv(equiv::Args),
    Opt(opt::Args),
    Verify(verify::Args),
    Run(run::Args),
    Reduce(reduce::Args),
    Lift(lift::Args),
    Triage(triage::Args),
    Replay(replay::Args),
    Passes(passes::Args),
    /// Manage target tables
    #[command(subcommand)]
    Target(TargetCommand),
    /// Print a completion script for a shell
    Completions {
        shell: clap_complete::Shell,
    },
}

#[derive(Subcommand)]
enum TargetCommand {
    Import(import::Args),
}

/// Runs the command line of this process.
pub fn main() -> ExitCode {
    let cli = Cli::parse_from(spelling::with_double_dashes(&Cli::command(), std::env::args_os()));
    if cli.logs_commands {
        env_logger::Builder::new().filter_level(log::LevelFilter::Info).format_target(false).format_level(false).init();
    }
    let exit = dispatch(cli.command).unwrap_or_else(|error| {
        output::error(&error);
        if INTERRUPTED.load(Ordering::Relaxed) { Exit::Inconclusive } else { Exit::Error }
    });
    ExitCode::from(exit as u8)
}

fn dispatch(command: Command) -> Result {
    match command {
        Command::Fuzz(args) => fuzz::run(args),
        Command::Gen(args) => generate::run(args),
        Command::Check(args) => check::run(args),
        Command::Equiv(args) => equiv::run(args),
        Command::Opt(args) => opt::run(args),
        Command::Verify(args) => verify::run(args),
        Command::Run(args) => run::run(args),
        Command::Reduce(args) => reduce::run(args),
        Command::Lift(args) => lift::run(args),
        Command::Triage(args) => triage::run(args),
        Command::Replay(args) => replay::run(args),
        Command::Passes(args) => passes::run(args),
        Command::Target(TargetCommand::Import(args)) => import::run(args),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "mirsmith", &mut script);
            output::data(&String::from_utf8_lossy(&script)).map(|()| Exit::Clean)
        }
    }
}

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// A token that Ctrl-C and SIGTERM set. Commands that start children call this once, so that they end them.
fn cancel_on_interrupt() -> Result<Cancel> {
    let cancel = Cancel::default();
    let token = cancel.clone();
    let mut signals = 0;
    ctrlc::set_handler(move || {
        INTERRUPTED.store(true, Ordering::Relaxed);
        token.request();
        signals += 1;
        // A user who insists may be stuck on a terminal's input.
        if signals == 3 {
            std::process::exit(Exit::Inconclusive as i32);
        }
    })?;
    Ok(cancel)
}
