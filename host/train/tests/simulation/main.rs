//! Seeded statistical tests of the method, on simulated worlds whose truth is known.

mod analysis;
mod bench;
mod gains;
mod limits;
mod promise;
mod regression;
mod scripted;
mod world;
