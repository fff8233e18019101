//! Cryptography. Hash states and keys live in the guest and come with each call; only ciphers are
//! handles.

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
mod scrypt;

use crate::sandbox::calls::Effect::{Acts, Pure};
use crate::sandbox::calls::Ops;

pub(super) fn register(ops: &mut Ops) {
    ops.quick("crypto.random", Acts, random::bytes);

    ops.linear("crypto.hashUpdate", Pure, digest::update);
    ops.linear("crypto.hashFinish", Pure, digest::finish);

    ops.blocking("crypto.pbkdf2", Pure, kdf::pbkdf2);
    ops.blocking("crypto.scrypt", Pure, scrypt::derive);
    ops.blocking("crypto.hkdf", Pure, kdf::hkdf);

    ops.linear("crypto.cipherOpen", Acts, cipher::open);
    ops.linear("crypto.cipherAssociate", Acts, cipher::associate);
    ops.linear("crypto.cipherUpdate", Acts, cipher::update);
    ops.quick("crypto.cipherClose", Acts, cipher::close);
    ops.linear("crypto.wrapKey", Pure, aes::wrap);

    ops.blocking("crypto.decodeKey", Pure, encoding::decode);
    ops.blocking("crypto.encodeKey", Acts, encoding::encode);
    ops.blocking("crypto.completeKey", Pure, asymmetric::complete);
    ops.blocking("crypto.generateKey", Acts, asymmetric::generate);
    ops.blocking("crypto.sign", Acts, asymmetric::sign);
    ops.blocking("crypto.verify", Pure, asymmetric::verify);
    ops.blocking("crypto.agree", Pure, asymmetric::agree);
    ops.blocking("crypto.rsaEncrypt", Acts, rsa::encrypt);
    ops.blocking("crypto.rsaDecrypt", Acts, rsa::decrypt);
}
