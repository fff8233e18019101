//! HTTP requests, under `allow.net`, and raw sockets, under `allow.connect`.
//!
//! The guest makes one exchange for each hop, so a redirect is checked like any other request.

mod body;
mod connect;
mod decode;
mod exchange;
mod faults;
mod lookup;
mod mask;
mod pool;
mod replay;
mod reply;
mod request;
mod route;
mod secrets;
mod send;
mod socket;
mod spelling;
mod tap;
mod tls;
mod verify;
mod witness;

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
    ops.quick("socket.open", Acts, socket::open);
    ops.future("socket.connect", Acts, socket::connect);
    ops.quick("socket.layer", Acts, socket::layer);
    ops.future("socket.secure", Acts, socket::secure);
    ops.future("socket.read", Acts, socket::read);
    ops.quick("socket.offer", Acts, socket::offer);
    ops.future("socket.write", Acts, socket::write);
    ops.future("socket.shutdown", Acts, socket::shutdown);
    ops.quick("socket.close", Acts, socket::close);
    ops.future("socket.lookup", Acts, lookup::lookup);
}
