//! Stopping on request. As a container's first process, a program ignores every signal that it does not handle.

use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

/// Is cancelled by SIGTERM or SIGINT.
pub fn stop() -> std::io::Result<CancellationToken> {
    let stop = CancellationToken::new();
    for kind in [SignalKind::terminate(), SignalKind::interrupt()] {
        let (mut received, stop) = (signal(kind)?, stop.clone());
        tokio::spawn(async move { received.recv().await.map(|()| stop.cancel()) });
    }
    Ok(stop)
}
