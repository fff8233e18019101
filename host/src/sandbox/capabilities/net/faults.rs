//! Network failures, as Node's `net` and `http` modules report them.

use std::error::Error;
use std::io::{self, ErrorKind};
use std::net::SocketAddr;

use serde_json::{Value, json};
use tokio_rustls::rustls::{self, AlertDescription};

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
    Fault::error("", "connect failed")
        .with("attempts", attempts.iter().map(describe).collect::<Value>())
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

/// `None` if the error is not one of TLS.
pub(super) fn from_tls(error: &io::Error) -> Option<Fault> {
    let error = error.get_ref()?.downcast_ref::<rustls::Error>()?;
    let code = match error {
        rustls::Error::InvalidMessage(_) => {
            return Some(Fault::error("ERR_SSL_WRONG_VERSION_NUMBER", "wrong version number"));
        }
        rustls::Error::AlertReceived(AlertDescription::CertificateRequired) => {
            "ERR_SSL_TLSV13_ALERT_CERTIFICATE_REQUIRED"
        }
        rustls::Error::AlertReceived(AlertDescription::UnknownCA) => {
            "ERR_SSL_TLSV1_ALERT_UNKNOWN_CA"
        }
        rustls::Error::AlertReceived(AlertDescription::ProtocolVersion) => {
            "ERR_SSL_TLSV1_ALERT_PROTOCOL_VERSION"
        }
        _ => "EPROTO",
    };
    Some(Fault::error(code, format!("TLS failed: {error}")))
}

pub(super) fn from_io(error: &io::Error) -> Fault {
    from_io_in(if error.kind() == ErrorKind::BrokenPipe { "write" } else { "read" }, error)
}

pub(super) fn from_io_in(syscall: &str, error: &io::Error) -> Fault {
    if let Some(fault) = from_tls(error) {
        return fault;
    }
    if error.raw_os_error().is_none() {
        return match error.kind() {
            ErrorKind::InvalidData | ErrorKind::InvalidInput => {
                parse_error("HPE_INVALID_CHUNK_SIZE", &error.to_string())
            }
            _ => hang_up(),
        };
    }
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
        text if text.contains("version") => {
            parse_error("HPE_INVALID_CONSTANT", "Expected HTTP/, RTSP/ or ICE/")
        }
        text if text.contains("content-length") => {
            parse_error("HPE_INVALID_CONTENT_LENGTH", "Invalid Content-Length")
        }
        _ if error.is_parse_status() => parse_error("HPE_INVALID_STATUS", "Invalid status code"),
        _ => parse_error("HPE_INVALID_HEADER_TOKEN", "Invalid header token"),
    }
}

/// What a guest gets for a call that our own shims would not make.
pub(super) fn misuse(what: &str) -> Fault {
    Fault::type_error("ERR_INVALID_ARG_VALUE", format!("Invalid request: {what}"))
}
