//! All that a sandboxed script can ask of the host, one module a capability.

mod crypto;
mod fs;
mod intl;
mod net;
mod text;
mod url;
mod zlib;

use super::ops::Ops;

pub(super) fn all() -> Ops {
    let mut ops = Ops::default();
    crypto::register(&mut ops);
    fs::register(&mut ops);
    intl::register(&mut ops);
    net::register(&mut ops);
    text::register(&mut ops);
    url::register(&mut ops);
    zlib::register(&mut ops);
    ops
}
