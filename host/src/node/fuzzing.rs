//! A backend for the fuzzer, whose child is a string of bytes.

use std::io::Write;
use std::os::unix::net::UnixStream;
use std::sync::Arc;

use async_trait::async_trait;
use stepwell_runner::{Backend, Ending, Executor, Job, Link, Readiness};

use super::channel::{self, Message};
use super::traffic::Requests;

/// Reads these bytes as a child's channel, and hands the runner what they carry. They must fit in
/// a socket's buffer.
pub struct RawChannel(pub Vec<u8>);

#[async_trait]
impl Executor for RawChannel {
    fn backend(&self) -> Backend {
        Backend::Node
    }

    async fn execute(&self, _: Arc<Job>, link: Arc<dyn Link>) -> Ending {
        let (mut child, host) = UnixStream::pair().expect("a pair of sockets");
        child.write_all(&self.0).expect("room for the bytes");
        drop(child);
        let (mut lines, _outbox) = channel::open(host).expect("a runtime");
        let mut requests = Requests::default();
        link.started();
        loop {
            match lines.next().await {
                Ok(Some(Message::Mask(text))) => link.mask(&text),
                Ok(Some(Message::Traffic(event))) => event.report(link.traffic()),
                Ok(Some(Message::Note(note))) => requests.note(link.traffic(), note),
                Ok(Some(Message::Call { argument, .. })) => tokio::select! {
                    biased;
                    _ = requests.answer(link.traffic(), &argument) => {}
                    // An answer may wait for one that is never asked for.
                    () = std::future::ready(()) => {}
                },
                Ok(Some(Message::Verdict { verdict, partial_output })) => {
                    if let Some(json) = partial_output {
                        link.partial_output(&json);
                    }
                    return Ending::Verdict(verdict);
                }
                Ok(Some(_)) => {}
                Ok(None) => return Ending::Protocol("closed with no verdict".to_owned()),
                Err(how) => return Ending::Protocol(how.to_owned()),
            }
        }
    }

    async fn readiness(&self) -> Readiness {
        Readiness { backend: Backend::Node, ready: true, detail: String::new() }
    }
}
