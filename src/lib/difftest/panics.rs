//! Turns a panic into a value, so that a tier's panic is reported and reduced like any other failure.

use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

thread_local! {
    /// While this thread is catching: where the last panic happened, if there has been one.
    static PLACE: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Runs `work`. If it panics, prints nothing and gives the place and the message.
pub(super) fn catch<T>(work: impl FnOnce() -> T) -> Result<T, (String, String)> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            PLACE.with_borrow_mut(|place| match place {
                Some(place) => *place = info.location().map(ToString::to_string).unwrap_or_default(),
                None => usual(info),
            });
        }));
    });
    PLACE.set(Some(String::new()));
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    let place = PLACE.take().unwrap_or_default();
    result.map_err(|payload| {
        let literal = payload.downcast_ref::<&str>().map(ToString::to_string);
        (place, literal.or_else(|| payload.downcast_ref::<String>().cloned()).unwrap_or_default())
    })
}
