//! Cryptography. Hash states and keys live in the guest and come with each call; only ciphers are handles.

mod aes;
mod asymmetric;
mod cipher;
mod curves;
mod digest;
mod encoding;
mod errors;
mod kdf;
mod key;
mod random;
mod rsa;

use crate::sandbox::ops::Ops;

pub(super) fn register(ops: &mut Ops) {
    ops.quick("crypto.random", random::bytes);

    ops.linear("crypto.hashUpdate", digest::update);
    ops.linear("crypto.hashFinish", digest::finish);

    ops.blocking("crypto.pbkdf2", kdf::pbkdf2);
    ops.blocking("crypto.scrypt", kdf::scrypt);
    ops.blocking("crypto.hkdf", kdf::hkdf);

    ops.linear("crypto.cipherOpen", cipher::open);
    ops.linear("crypto.cipherAssociate", cipher::associate);
    ops.linear("crypto.cipherUpdate", cipher::update);
    ops.quick("crypto.cipherClose", cipher::close);
    ops.linear("crypto.wrapKey", aes::wrap);

    ops.blocking("crypto.decodeKey", encoding::decode);
    ops.blocking("crypto.encodeKey", encoding::encode);
    ops.blocking("crypto.completeKey", asymmetric::complete);
    ops.blocking("crypto.generateKey", asymmetric::generate);
    ops.blocking("crypto.sign", asymmetric::sign);
    ops.blocking("crypto.verify", asymmetric::verify);
    ops.blocking("crypto.agree", asymmetric::agree);
    ops.blocking("crypto.rsaEncrypt", rsa::encrypt);
    ops.blocking("crypto.rsaDecrypt", rsa::decrypt);
}
