//! What can go wrong with a store, told apart by what a person should do about it.

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Settings(String),
    #[error("{0} does not exist; create it, or correct its name")]
    Absent(String),
    #[error("access denied ({0}); check the credentials, and that they may list, read, write and delete there")]
    Denied(String),
    #[error("cannot reach the store ({0}); check its address, its certificate, the credentials and any network policy")]
    Unreachable(String),
    #[error("its marker was missing and has been written again, so this sweep deleted nothing; the next one will")]
    Unmarked,
    #[error("{0}")]
    Other(String),
}

impl Error {
    pub(super) fn from_status(status: u16, detail: String) -> Self {
        match status {
            401 | 403 => Self::Denied(detail),
            _ => Self::Other(detail),
        }
    }
}

/// An error and its causes on one line, each said once.
pub(super) fn causes(error: &(dyn std::error::Error + 'static)) -> String {
    let mut line = error.to_string();
    for cause in std::iter::successors(error.source(), |cause| cause.source()).map(ToString::to_string) {
        if !line.contains(&cause) {
            line = format!("{line}: {cause}");
        }
    }
    line.split_whitespace().collect::<Vec<_>>().join(" ")
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        match error.kind() {
            std::io::ErrorKind::PermissionDenied => Self::Denied(error.to_string()),
            _ => Self::Other(error.to_string()),
        }
    }
}

impl From<reqwest::Error> for Error {
    fn from(error: reqwest::Error) -> Self {
        let detail = causes(&error);
        if error.is_decode() { Self::Other(detail) } else { Self::Unreachable(detail) }
    }
}
