//! The letter case of header names, which Node keeps in both directions.
//!
//! hyper keeps it too, but only in a private extension, made for proxies to pass along. The way into and out of that
//! extension is a message through hyper itself, over a pipe in memory.

use std::collections::HashMap;

use hyper::http::{Extensions, response};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream};
use tokio::sync::mpsc;

use super::body::Upload;
use super::connect::speak_http;

const PIPE: usize = 4 << 10;

/// The header lines of the one request that comes down the pipe.
async fn read_head(pipe: &mut DuplexStream) -> Vec<Vec<u8>> {
    let mut lines = BufReader::new(pipe).split(b'\n');
    let mut head = Vec::new();
    while let Some(line) = lines.next_segment().await.ok().flatten().filter(|line| line.len() > 1) {
        head.push(line);
    }
    head
}

/// The extensions that make hyper write these names as they are spelt. They must be valid names.
pub(super) async fn for_request(names: &[String]) -> Option<Extensions> {
    let (near, mut far) = tokio::io::duplex(PIPE);
    let (mut sender, _driver) = speak_http(Box::new(near)).await.ok()?;
    let reply = sender.send_request(hyper::Request::new(Upload::none()));
    read_head(&mut far).await;
    let lines: String = names.iter().flat_map(|name| [name, ": 0\r\n"]).collect();
    far.write_all(format!("HTTP/1.1 204 No Content\r\n{lines}\r\n").as_bytes()).await.ok()?;
    Some(reply.await.ok()?.into_parts().0.extensions)
}

/// How the server spelt each name, by its lower-case form.
pub(super) async fn of_reply(reply: &response::Parts) -> Option<HashMap<String, String>> {
    let (near, mut far) = tokio::io::duplex(PIPE);
    let (mut sender, _driver) = speak_http(Box::new(near)).await.ok()?;
    // With no body at all, hyper would drop `Transfer-Encoding`.
    let mut request = hyper::Request::new(Upload::Streamed(mpsc::channel(1).1));
    *request.headers_mut() = reply.headers.clone();
    *request.extensions_mut() = reply.extensions.clone();
    let _unanswered = sender.send_request(request);
    let head = read_head(&mut far).await;
    let names = head.iter().skip(1).filter_map(|line| str::from_utf8(line.split(|&byte| byte == b':').next()?).ok());
    Some(names.map(|name| (name.to_ascii_lowercase(), name.to_owned())).collect())
}
