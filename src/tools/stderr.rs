//! The last lines that a server wrote to stderr, which usually say why it died.

use tokio::io::{AsyncRead, AsyncReadExt};

const KEPT_BYTES: usize = 2048;

/// Reads to the end in constant memory. Only whole lines are dropped, since half of a secret would
/// not be masked.
pub(super) async fn last_lines(mut stderr: impl AsyncRead + Unpin) -> String {
    let mut kept = Vec::new();
    let mut is_cut = false;
    let mut piece = [0; 4096];
    while let Ok(count @ 1..) = stderr.read(&mut piece).await {
        kept.extend(&piece[..count]);
        is_cut |= kept.len() > KEPT_BYTES;
        kept.drain(..kept.len().saturating_sub(KEPT_BYTES));
    }
    let text = String::from_utf8_lossy(&kept);
    let whole = if is_cut { text.split_once('\n').map_or("", |(_, rest)| rest) } else { &text };
    whole.trim().to_owned()
}
