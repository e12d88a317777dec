//! Each bound of the sandbox, beside a control which shows that the allowed use works.

mod access;
mod bounds;
mod compiling;
mod grants;
mod kinds;
mod loading;
mod needs;
mod support;
mod time;
