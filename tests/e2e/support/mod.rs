//! What the tests share: a scratch project, a model server, and a small world to train in.

mod project;
mod server;
pub mod world;

pub use project::{Output, Project, checkout};
pub use server::{Call, Delivery, Reply, Server};
