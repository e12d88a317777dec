//! One file for each kind of run.

mod ablate;
mod against;
mod baseline;
mod compare;
mod evaluate;
mod rescore;
mod train;
