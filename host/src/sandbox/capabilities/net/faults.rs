//! Network failures, as Node's `net` and `http` modules report them.

use std::error::Error;
use std::io::{self, ErrorKind};
use std::net::SocketAddr;

use serde_json::{Value, json};

use crate::sandbox::calls::Fault;

/// libuv's number and name for an error.
fn system_code(error: &io::Error) -> (i32, &'static str) {
    let number = error.raw_os_error().unwrap_or(libc::ETIMEDOUT);
    let name = match number {
        libc::EACCES => "EACCES",
        libc::EADDRNOTAVAIL => "EADDRNOTAVAIL",
        libc::EAFNOSUPPORT => "EAFNOSUPPORT",
        libc::ECONNABORTED => "ECONNABORTED",
        libc::ECONNREFUSED => "ECONNREFUSED",
        libc::ECONNRESET => "ECONNRESET",
        libc::EHOSTUNREACH => "EHOSTUNREACH",
        libc::EINVAL => "EINVAL",
        libc::EMFILE => "EMFILE",
        libc::ENETDOWN => "ENETDOWN",
        libc::ENETUNREACH => "ENETUNREACH",
        libc::ENOTCONN => "ENOTCONN",
        libc::EPERM => "EPERM",
        libc::EPIPE => "EPIPE",
        libc::ETIMEDOUT => "ETIMEDOUT",
        _ => "UNKNOWN",
    };
    (-number, name)
}

fn system(message: String, (number, name): (i32, &str), syscall: &str) -> Fault {
    Fault::error("", message).with("errno", number).with("code", name).with("syscall", syscall)
}

/// The guest makes an `AggregateError` of `attempts`, and a plain error of a single one.
pub(super) fn not_connected(attempts: &[(SocketAddr, io::Error)]) -> Fault {
    let describe = |(address, error): &(SocketAddr, io::Error)| {
        let (errno, code) = system_code(error);
        json!({ "errno": errno, "code": code, "syscall": "connect", "address": address.ip(), "port": address.port() })
    };
    Fault::error("", "connect failed").with("attempts", attempts.iter().map(describe).collect::<Value>())
}

pub(super) fn not_resolved(host: &str, error: Option<&io::Error>) -> Fault {
    // The standard library keeps only the text of a `getaddrinfo` failure.
    let temporary = error.is_some_and(|error| error.to_string().contains("Temporary failure"));
    let code = if temporary { (-3001, "EAI_AGAIN") } else { (-3008, "ENOTFOUND") };
    system(format!("getaddrinfo {} {host}", code.1), code, "getaddrinfo").with("hostname", host)
}

pub(super) fn hang_up() -> Fault {
    Fault::error("ECONNRESET", "socket hang up")
}

pub(super) fn parse_error(code: &'static str, reason: &str) -> Fault {
    Fault::error(code, format!("Parse Error: {reason}")).with("reason", reason)
}

pub(super) fn from_io(error: &io::Error) -> Fault {
    if error.raw_os_error().is_none() {
        return match error.kind() {
            ErrorKind::InvalidData | ErrorKind::InvalidInput => {
                parse_error("HPE_INVALID_CHUNK_SIZE", &error.to_string())
            }
            _ => hang_up(),
        };
    }
    let syscall = if error.kind() == ErrorKind::BrokenPipe { "write" } else { "read" };
    let code = system_code(error);
    system(format!("{syscall} {}", code.1), code, syscall)
}

pub(super) fn from_hyper(error: &hyper::Error) -> Fault {
    if let Some(cause) = error.source().and_then(|cause| cause.downcast_ref()) {
        return from_io(cause);
    }
    if !error.is_parse() {
        return hang_up();
    }
    // hyper tells most parse errors apart only in their text.
    match error.to_string() {
        text if text.contains("too large") => parse_error("HPE_HEADER_OVERFLOW", "Header overflow"),
        text if text.contains("version") => parse_error("HPE_INVALID_CONSTANT", "Expected HTTP/, RTSP/ or ICE/"),
        text if text.contains("content-length") => parse_error("HPE_INVALID_CONTENT_LENGTH", "Invalid Content-Length"),
        _ if error.is_parse_status() => parse_error("HPE_INVALID_STATUS", "Invalid status code"),
        _ => parse_error("HPE_INVALID_HEADER_TOKEN", "Invalid header token"),
    }
}

/// What a guest gets for a call that our own shims would not make.
pub(super) fn misuse(what: &str) -> Fault {
    Fault::type_error("ERR_INVALID_ARG_VALUE", format!("Invalid request: {what}"))
}
