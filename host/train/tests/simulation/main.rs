//! Seeded statistical tests of the method, on simulated worlds whose truth is known.

#![allow(clippy::disallowed_macros, reason = "tests print what they measured or skipped")]

mod analysis;
mod bench;
mod gains;
mod limits;
mod promise;
mod regression;
mod scripted;
mod world;
