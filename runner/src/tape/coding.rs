//! A body's `Content-Encoding`: undone on the tape, so that secrets can be found in it, and done
//! again in a replay.

use std::io::{self, Read};

use flate2::Compression;
use flate2::read::{DeflateDecoder, GzEncoder, MultiGzDecoder, ZlibDecoder, ZlibEncoder};
use ruzstd::decoding::StreamingDecoder;
use ruzstd::encoding::CompressionLevel;

use super::model::{Answer, Coding, Ending, Exchange, Fields, Request, header};

const BUFFER: usize = 4 << 10;

/// In the order in which they were applied.
fn encodings(headers: &Fields) -> Vec<String> {
    let lists = headers.iter().filter(|(name, _)| name.eq_ignore_ascii_case("content-encoding"));
    let names =
        lists.flat_map(|(_, list)| list.split(',')).map(|name| name.trim().to_ascii_lowercase());
    // S3's clients name their own framing here, which hides nothing.
    names.filter(|name| !["", "identity", "aws-chunked"].contains(&name.as_str())).collect()
}

/// `None` if an encoding is unknown, the bytes are not in it, or they come to more than `max`.
fn decode(headers: &Fields, body: &[u8], is_whole: bool, max: usize) -> Option<Vec<u8>> {
    const ZLIB_METHOD: u8 = 8;
    if body.is_empty() {
        return Some(Vec::new());
    }
    let mut bytes = body.to_vec();
    for name in encodings(headers).iter().rev() {
        let input = bytes.as_slice();
        let decoder: Box<dyn Read + '_> = match name.as_str() {
            "gzip" | "x-gzip" => Box::new(MultiGzDecoder::new(input)),
            "deflate" if input.first().is_some_and(|first| first & 15 == ZLIB_METHOD) => {
                Box::new(ZlibDecoder::new(input))
            }
            "deflate" => Box::new(DeflateDecoder::new(input)),
            "br" => Box::new(brotli::Decompressor::new(input, BUFFER)),
            "zstd" => Box::new(StreamingDecoder::new(input).ok()?),
            _ => return None,
        };
        let mut plain = Vec::new();
        let read = decoder.take(max as u64 + 1).read_to_end(&mut plain);
        if (read.is_err() && is_whole) || plain.len() > max {
            return None;
        }
        bytes = plain;
    }
    Some(bytes)
}

fn encode(headers: &Fields, body: &[u8]) -> io::Result<Vec<u8>> {
    let mut bytes = body.to_vec();
    for name in encodings(headers) {
        let (input, mut encoded) = (bytes.as_slice(), Vec::new());
        match name.as_str() {
            "gzip" | "x-gzip" => {
                GzEncoder::new(input, Compression::fast()).read_to_end(&mut encoded)
            }
            "deflate" => ZlibEncoder::new(input, Compression::fast()).read_to_end(&mut encoded),
            "br" => brotli::CompressorReader::new(input, BUFFER, 1, 22).read_to_end(&mut encoded),
            "zstd" => {
                ruzstd::encoding::compress(input, &mut encoded, CompressionLevel::Uncompressed);
                Ok(encoded.len())
            }
            _ => Err(io::ErrorKind::Unsupported.into()),
        }?;
        bytes = encoded;
    }
    Ok(bytes)
}

/// Puts a request in the one form that both backends give it. It is false if the body could not be
/// decoded.
pub(super) fn normalise(request: &mut Request, is_whole: bool, max: usize) -> bool {
    if let Ok(url) = url::Url::parse(&request.url) {
        request.url = url.into();
    }
    // The interceptor on Node does not pass on the body of these.
    if ["GET", "HEAD"].contains(&request.method.as_str()) {
        request.body.clear();
    }
    encodings(&request.headers).is_empty()
        || decode(&request.headers, &request.body, is_whole, max)
            .map(|plain| request.body = plain)
            .is_some()
}

/// Decodes both bodies of a recorded exchange, within `room`, from which it takes what they have
/// grown by.
pub(super) fn settle(exchange: &mut Exchange, room: &mut usize) {
    let size = |it: &Exchange| {
        it.request.body.len() + it.answer.reply.as_ref().map_or(0, |reply| reply.body.len())
    };
    let before = size(exchange);
    if !normalise(&mut exchange.request, exchange.is_sent, before + *room) {
        // It then matches any body.
        exchange.request.body.clear();
        exchange.is_sent = false;
    }
    if let Some(reply) = &mut exchange.answer.reply
        && exchange.coding == Coding::Raw
        && let Some(plain) = decode(
            &reply.headers,
            &reply.body,
            exchange.answer.ending == Ending::Complete,
            before + *room,
        )
    {
        (reply.body, exchange.coding) = (plain, Coding::Decoded);
    }
    *room = room.saturating_sub(size(exchange).saturating_sub(before));
}

/// Makes a decoded reply's body and headers agree, as they would on the wire.
pub(super) fn for_the_wire(answer: &mut Answer) {
    let Some(reply) = answer.reply.as_mut().filter(|reply| !reply.body.is_empty()) else { return };
    let is_complete = answer.ending == Ending::Complete;
    if !encodings(&reply.headers).is_empty() {
        match encode(&reply.headers, &reply.body) {
            Ok(encoded) if is_complete => reply.body = encoded,
            _ => reply.headers.retain(|(name, _)| !name.eq_ignore_ascii_case("content-encoding")),
        }
    }
    let stated = header(&reply.headers, "content-length")
        .and_then(|length| length.parse().ok())
        .unwrap_or(0);
    // A body that was cut short must still fall short of its length.
    let length = if is_complete { reply.body.len() } else { (reply.body.len() + 1).max(stated) };
    for (_, value) in
        reply.headers.iter_mut().filter(|(name, _)| name.eq_ignore_ascii_case("content-length"))
    {
        *value = length.to_string();
    }
}
