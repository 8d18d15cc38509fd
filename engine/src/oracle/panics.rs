//! Turns a panic of a built-in pass into a finding.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind, set_hook, take_hook};
use std::sync::Once;

use super::{Failure, Rule};

thread_local! {
    /// `Some` while this thread runs a subject: the file that panicked, then the whole message.
    static CAUGHT: RefCell<Option<(String, String)>> = const { RefCell::new(None) };
}

/// Runs `subject`. Its panic is not printed; other panics go to the hook that was there before.
pub(crate) fn guarded<T>(subject: impl FnOnce() -> T) -> Result<T, Failure> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let earlier = take_hook();
        set_hook(Box::new(move |panic| {
            let file = panic.location().map_or("", |location| location.file());
            let file = file.rsplit_once("src/").map_or(file, |parts| parts.1);
            if CAUGHT
                .with_borrow_mut(|caught| caught.as_mut().map(|slot| *slot = (file.to_owned(), panic.to_string())))
                .is_none()
            {
                earlier(panic);
            }
        }));
    });
    let outer = CAUGHT.replace(Some(Default::default()));
    let result = catch_unwind(AssertUnwindSafe(subject));
    let (file, message) = CAUGHT.replace(outer).unwrap_or_default();
    result.map_err(|_| {
        let gist: String =
            message.lines().nth(1).unwrap_or_default().chars().filter(|c| !c.is_ascii_digit()).take(80).collect();
        Failure::new(Rule::Panic { file, gist }, message)
    })
}
