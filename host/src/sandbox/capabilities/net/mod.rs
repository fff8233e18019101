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

use crate::sandbox::calls::Effect::Acts;
use crate::sandbox::calls::Ops;

pub(super) fn register(ops: &mut Ops) {
    ops.quick("net.open", Acts, exchange::open);
    ops.future("net.connect", Acts, exchange::connect);
    ops.future("net.watch", Acts, exchange::watch);
    ops.future("net.send", Acts, exchange::send);
    ops.future("net.interim", Acts, exchange::interim);
    ops.future("net.write", Acts, exchange::write);
    ops.future("net.read", Acts, exchange::read);
    ops.quick("net.close", Acts, exchange::close);
}
