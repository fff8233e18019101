//! Tells a client that a call is alive, so that it does not give up on a long one.

use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::ProgressNotificationParam;
use rmcp::service::RequestContext;
use stepwell_flows::Event;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

/// The longest silence.
const HEARTBEAT: Duration = Duration::from_millis(500);
/// The shortest, so that a flow of quick steps does not flood the client.
const PAUSE: Duration = Duration::from_millis(50);

/// What a call is doing now.
pub(super) struct Progress(watch::Sender<String>);

impl Progress {
    pub(super) fn new() -> (Self, watch::Receiver<String>) {
        let (sender, receiver) = watch::channel("started".to_owned());
        (Self(sender), receiver)
    }

    /// Give it to a run as its listener.
    pub fn listener(&self) -> impl Fn(Event<'_>) + Send + Sync + use<> {
        let sender = self.0.clone();
        move |event| {
            if let Event::StepStarted { index, kind, target, .. } = event {
                sender.send_replace(format!("step {}: {kind} {target}", index + 1));
            }
        }
    }
}

/// Sends progress for as long as it is polled, if the client asked for any.
pub(super) async fn report(
    context: &RequestContext<RoleServer>,
    mut doing: watch::Receiver<String>,
) -> ! {
    if let Some(token) = context.meta.get_progress_token() {
        for count in 1..u32::MAX {
            let note = ProgressNotificationParam::new(token.clone(), count.into())
                .with_message(doing.borrow_and_update().clone());
            let _ = context.peer.notify_progress(note).await;
            sleep(PAUSE).await;
            let _ = timeout(HEARTBEAT, doing.changed()).await;
        }
    }
    std::future::pending().await
}
