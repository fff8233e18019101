//! The letter case of a request's header names, which Node keeps.
//!
//! hyper keeps it too, but only in a private extension, made for proxies to pass along. The way
//! into that extension is a message through hyper itself, over a pipe in memory.

use hyper::http::Extensions;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream};

use super::body::Upload;
use super::connect::speak_http;

const PIPE: usize = 4 << 10;

async fn skip_head(pipe: &mut DuplexStream) {
    let mut lines = BufReader::new(pipe).split(b'\n');
    while lines.next_segment().await.ok().flatten().is_some_and(|line| line.len() > 1) {}
}

/// The extensions that make hyper write these names as they are spelt. They must be valid names.
pub(super) async fn for_request(names: &[String]) -> Option<Extensions> {
    let (near, mut far) = tokio::io::duplex(PIPE);
    let (mut sender, _driver) = speak_http(Box::new(near)).await.ok()?;
    let reply = sender.send_request(hyper::Request::new(Upload::none()));
    skip_head(&mut far).await;
    let lines: String = names.iter().flat_map(|name| [name, ": 0\r\n"]).collect();
    far.write_all(format!("HTTP/1.1 204 No Content\r\n{lines}\r\n").as_bytes()).await.ok()?;
    Some(reply.await.ok()?.into_parts().0.extensions)
}
