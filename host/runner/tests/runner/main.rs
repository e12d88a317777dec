//! The runner against a scripted model, on a paused clock.

mod blame;
mod caps;
mod retries;
mod reuse;
mod support;
