mod coding;
mod editing;
mod judge;
mod means;
mod needs;
mod triggering;
mod workspace;
