mod coding;
mod editing;
mod judge;
mod means;
mod triggering;
mod workspace;
