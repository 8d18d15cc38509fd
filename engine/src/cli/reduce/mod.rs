//! `mirsmith reduce`.

use super::Result;

/// Make a failing file small
#[derive(clap::Args)]
pub(super) struct Args {}

pub(super) fn run(_args: Args) -> Result {
    Err("not built yet".into())
}
