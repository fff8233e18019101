//! HTTP requests, under `allow.net`.
//!
//! The guest makes one exchange for each hop, so a redirect is checked like any other request.

mod body;
mod connect;
mod decode;
mod exchange;
mod faults;
mod mask;
mod pool;
mod reply;
mod request;
mod route;
mod secrets;
mod spelling;
mod tls;

use crate::sandbox::ops::Ops;

pub(super) fn register(ops: &mut Ops) {
    ops.quick("net.open", exchange::open);
    ops.future("net.connect", exchange::connect);
    ops.future("net.watch", exchange::watch);
    ops.future("net.send", exchange::send);
    ops.future("net.interim", exchange::interim);
    ops.future("net.write", exchange::write);
    ops.future("net.read", exchange::read);
    ops.quick("net.close", exchange::close);
}
