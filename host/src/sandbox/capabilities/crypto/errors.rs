//! Failures as Node reports them, most of them in OpenSSL's words.

use crate::sandbox::calls::Fault;

fn openssl(code: &'static str, number: &str, library: &str, reason: &str) -> Fault {
    Fault::error("", format!("error:{number}:{library}::{reason}"))
        .with("library", library)
        .with("reason", reason)
        .with("code", code)
}

pub(super) fn provider(code: &'static str, number: &str, reason: &str) -> Fault {
    openssl(code, number, "Provider routines", reason)
}

pub(super) fn rsa(code: &'static str, number: &str, reason: &str) -> Fault {
    openssl(code, number, "rsa routines", reason)
}

pub(super) fn bad_key() -> Fault {
    openssl("ERR_OSSL_UNSUPPORTED", "1E08010C", "DECODER routines", "unsupported")
}

pub(super) fn bad_decrypt() -> Fault {
    provider("ERR_OSSL_BAD_DECRYPT", "1C800064", "bad decrypt")
}

pub(super) fn wrong_key_type() -> Fault {
    let (code, reason) = (
        "ERR_OSSL_EVP_OPERATION_NOT_SUPPORTED_FOR_THIS_KEYTYPE",
        "operation not supported for this keytype",
    );
    openssl(code, "03000096", "digital envelope routines", reason)
}

pub(super) fn key_length() -> Fault {
    Fault::range_error("ERR_CRYPTO_INVALID_KEYLEN", "Invalid key length")
}

pub(super) fn bad_iv() -> Fault {
    Fault::type_error("ERR_CRYPTO_INVALID_IV", "Invalid initialization vector")
}

pub(super) fn bad_state() -> Fault {
    Fault::error("", "Trying to add data in unsupported state")
}

pub(super) fn failed() -> Fault {
    Fault::error("ERR_CRYPTO_OPERATION_FAILED", "Operation failed")
}
