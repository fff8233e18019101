//! All that a sandboxed script can ask of the host, one module a capability.

mod crypto;
mod fs;
mod intl;
mod lifecycle;
mod modules;
mod net;
mod process;
mod tape;
mod text;
mod url;
mod warm;
mod zlib;
mod zone;

use std::sync::LazyLock;

pub(super) use lifecycle::{remember_blame, take_ending};
pub(super) use modules::{
    Compiled, Compiler, Format, Loader, dialect_of, syntax_error, to_javascript,
};
pub(super) use url::register as register_urls;
pub(super) use warm::{Import, Imports};

use super::calls::Ops;

pub(super) fn for_scripts() -> &'static Ops {
    static OPS: LazyLock<Ops> = LazyLock::new(|| {
        let mut ops = Ops::default();
        crypto::register(&mut ops);
        fs::register(&mut ops);
        intl::register(&mut ops);
        lifecycle::register(&mut ops);
        modules::register(&mut ops);
        net::register(&mut ops);
        process::register(&mut ops);
        tape::register(&mut ops);
        text::register(&mut ops);
        url::register(&mut ops);
        warm::register(&mut ops);
        zlib::register(&mut ops);
        ops
    });
    &OPS
}
