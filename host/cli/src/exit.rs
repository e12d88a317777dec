use skillwhet_lib::{Error, Stop};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    CheckFailed = 1,
    BadInput = 2,
    /// Something outside stands in the way, and the run can be resumed.
    Blocked = 3,
    Interrupted = 130,
}

impl Exit {
    pub fn check(passed: bool) -> Self {
        if passed { Exit::Done } else { Exit::CheckFailed }
    }

    pub fn is_at_a_cap(error: &anyhow::Error) -> bool {
        matches!(stop(error), Some(Stop::CapReached(_)))
    }

    pub fn of_error(error: &anyhow::Error) -> Self {
        match stop(error) {
            Some(Stop::Blocked(_) | Stop::Storage(_) | Stop::CapReached(_)) => Exit::Blocked,
            Some(Stop::Settings(_)) | None => Exit::BadInput,
        }
    }
}

fn stop(error: &anyhow::Error) -> Option<&Stop> {
    match error.downcast_ref() {
        Some(Error::Stopped(stop)) => Some(stop),
        _ => error.downcast_ref(),
    }
}
