//! Runs the compilers that turn source code into components. A run needs this for one thing only:
//! [`Rubric`] builds the scorer of `rubric.py` files, which is too large to embed.

pub mod python;
mod rubric;
pub mod sdk;
mod tools;

pub use rubric::Rubric;
pub use tools::Tools;
