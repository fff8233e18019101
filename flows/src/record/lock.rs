//! One change to a recording at a time, across processes.

use std::fs::{File, TryLockError};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::Duration;

use stepwell_runner::{Failure, Rejection, codes};

use crate::{Interrupt, state};

/// Waiting inside the system could not be interrupted.
const RETRY: Duration = Duration::from_millis(15);

/// Held while a step runs and is saved, so the order in the file is the order in which the steps
/// ran. The system frees it if the process dies.
pub(super) struct Lock(File);

impl Lock {
    pub(super) async fn acquire(
        project: &Path,
        key: &str,
        interrupt: &Interrupt,
    ) -> Result<Self, Rejection> {
        let name = format!("recording-{}.lock", &blake3::hash(key.as_bytes()).to_hex()[..16]);
        let path = state::private_folder(project)?.join(name);
        let file = File::options()
            .append(true)
            .create(true)
            .mode(0o600)
            .open(&path)
            .map_err(|error| Rejection::io("create", &path, &error))?;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Self(file)),
                Err(TryLockError::Error(error)) => {
                    return Err(Rejection::io("lock", &path, &error));
                }
                Err(TryLockError::WouldBlock) if interrupt.is_raised() => {
                    let message = "interrupted while another step of this recording was running";
                    return Err(Failure::new(codes::CANCELLED_BEFORE_START).into_rejection(message));
                }
                Err(TryLockError::WouldBlock) => tokio::time::sleep(RETRY).await,
            }
        }
    }
}

impl Drop for Lock {
    /// Closing is not enough while a child that is being started shares the descriptor.
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}
