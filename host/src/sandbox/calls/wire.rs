//! The TypeScript type of each Rust type that crosses between host and guest.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::de::value::StrDeserializer;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_bytes::ByteBuf;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Way {
    ToHost,
    ToGuest,
}

/// A type that a host call may take or give. The macros below implement it for structs and enums.
pub(crate) trait Wire {
    /// Whether an object that goes to the host may leave out a field of this type.
    const IS_OPTIONAL: bool = false;

    fn typescript(way: Way) -> String;
}

/// `wire_as!(Host, String)`: a type that serde reads or writes as it does another.
macro_rules! wire_as {
    ($own:ty, $other:ty) => {
        impl $crate::sandbox::calls::Wire for $own {
            fn typescript(way: $crate::sandbox::calls::Way) -> String {
                <$other as $crate::sandbox::calls::Wire>::typescript(way)
            }
        }
    };
}

/// `wire_words!(Mode)`: an enum whose variants hold nothing. Serde supplies their names.
macro_rules! wire_words {
    ($name:ident) => {
        impl $crate::sandbox::calls::Wire for $name {
            fn typescript(_: $crate::sandbox::calls::Way) -> String {
                $crate::sandbox::calls::words_of::<Self>()
            }
        }
    };
}

/// `wire_object!(Peer { address, reused })`: a struct whose fields cross in camel case. It does not
/// compile if a field is left out. `partial` goes with `#[serde(default)]`.
macro_rules! wire_object {
    (partial $name:ident $fields:tt) => { wire_object!(@ true, $name $fields); };
    ($name:ident $fields:tt) => { wire_object!(@ false, $name $fields); };
    (@ $is_partial:literal, $name:ident { $($field:ident),* $(,)? }) => {
        impl $crate::sandbox::calls::Wire for $name {
            fn typescript(way: $crate::sandbox::calls::Way) -> String {
                let _names_every_field = |Self { $($field: _),* }: &Self| ();
                let fields = [$(
                    $crate::sandbox::calls::field_of(stringify!($field), |it: &Self| &it.$field, $is_partial, way)
                ),*];
                format!("{{ {} }}", fields.join("; "))
            }
        }
    };
}

pub(crate) use {wire_as, wire_object, wire_words};

pub(crate) fn field_of<S, T: Wire>(
    name: &str,
    _: fn(&S) -> &T,
    is_partial: bool,
    way: Way,
) -> String {
    let mut words = name.split('_');
    let mut camel_case = words.next().unwrap_or_default().to_owned();
    for word in words {
        camel_case += &word[..1].to_uppercase();
        camel_case += &word[1..];
    }
    let mark = if way == Way::ToHost && (is_partial || T::IS_OPTIONAL) { "?" } else { "" };
    format!("{camel_case}{mark}: {}", T::typescript(way))
}

/// Serde lists an enum's variants only to the error for an unknown one.
pub(crate) fn words_of<T: DeserializeOwned>() -> String {
    #[derive(Debug, thiserror::Error)]
    #[error("not a variant")]
    struct Expected(&'static [&'static str]);

    impl serde::de::Error for Expected {
        fn custom<M>(_: M) -> Self {
            Self(&[])
        }

        fn unknown_variant(_: &str, expected: &'static [&'static str]) -> Self {
            Self(expected)
        }
    }

    let words = T::deserialize(StrDeserializer::<Expected>::new(""))
        .err()
        .map_or(&[][..], |expected| expected.0);
    words.iter().map(|word| format!("{word:?}")).collect::<Vec<_>>().join(" | ")
}

macro_rules! named {
    ($($typescript:literal: $($rust:ty),*;)*) => {$($(
        impl Wire for $rust {
            fn typescript(_: Way) -> String {
                $typescript.to_owned()
            }
        }
    )*)*};
}

named! {
    "boolean": bool;
    "number": i8, i16, i32, i64, u8, u16, u32, u64, usize, f64;
    "string": String, &str;
    "null": ();
    "[]": IgnoredAny;
}

impl Wire for ByteBuf {
    fn typescript(way: Way) -> String {
        // Text arrives as its UTF-8.
        if way == Way::ToHost { "Uint8Array | string" } else { "Uint8Array<ArrayBuffer>" }
            .to_owned()
    }
}

impl<T: Wire> Wire for Option<T> {
    const IS_OPTIONAL: bool = true;

    fn typescript(way: Way) -> String {
        T::typescript(way) + if way == Way::ToHost { " | null | undefined" } else { " | null" }
    }
}

impl<T: Wire> Wire for Vec<T> {
    fn typescript(way: Way) -> String {
        format!("Array<{}>", T::typescript(way))
    }
}

impl<T: Wire> Wire for Arc<[T]> {
    fn typescript(way: Way) -> String {
        Vec::<T>::typescript(way)
    }
}

impl<T: Wire> Wire for BTreeMap<String, T> {
    fn typescript(way: Way) -> String {
        format!("Record<string, {}>", T::typescript(way))
    }
}

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first: Wire, $($rest: Wire),*> Wire for ($first, $($rest,)*) {
            fn typescript(way: Way) -> String {
                format!("[{}]", [$first::typescript(way), $($rest::typescript(way)),*].join(", "))
            }
        }
        tuples!($($rest)*);
    };
}

tuples!(A B C D E F G H);
