//! DEFLATE: raw, or wrapped as zlib or gzip.

use serde::Deserialize;
use serde_bytes::ByteBuf;
use zlib_rs::{
    Deflate, DeflateConfig, DeflateFlush, Inflate, InflateError, InflateFlush, Status, Strategy,
};

use super::coder::{self, Coder, Progress, stream_error, zlib_error};
use crate::sandbox::calls::{Fault, Held, OpResult, Step, wire_object, wire_words};

/// What zlib-rs allocates at the largest window and memory level, rounded up.
const DEFLATE_BYTES: usize = 448 << 10;
const INFLATE_BYTES: usize = 48 << 10;
const GZIP_FIRST_BYTE: u8 = 0x1f;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Format {
    Raw,
    Zlib,
    Gzip,
    /// zlib or gzip, told apart by the first byte.
    Either,
}
wire_words!(Format);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Settings {
    format: Format,
    compress: bool,
    level: i32,
    window_bits: u8,
    mem_level: i32,
    strategy: i32,
    dictionary: Option<ByteBuf>,
}
wire_object!(Settings { format, compress, level, window_bits, mem_level, strategy, dictionary });

pub(super) fn open(step: &Step, (settings,): (Settings,)) -> OpResult<u32> {
    let coder: Box<dyn Coder> = if settings.compress {
        Box::new(Compressor::new(step, settings)?)
    } else {
        let dictionary = settings.dictionary.unwrap_or_default().into_vec();
        Box::new(Decompressor::new(step, settings.format, settings.window_bits, dictionary)?)
    };
    coder::insert(step, coder)
}

pub(crate) fn inflater(step: &Step, format: Format) -> OpResult<Box<dyn Coder>> {
    Ok(Box::new(Decompressor::new(step, format, 15, Vec::new())?))
}

pub(super) fn crc32(step: &Step, (data, mut sum): (ByteBuf, u32)) -> OpResult<u32> {
    step.in_pieces(&data, |piece| sum = zlib_rs::crc32::crc32(sum, piece))?;
    Ok(sum)
}

fn refused() -> Fault {
    Fault::error("ERR_ZLIB_INITIALIZATION_FAILED", "Initialization failed")
}

/// zlib-rs searches for matches as Node's zlib does only at levels 7 and 8. Taking those for the
/// levels near them gives Node's very bytes for most short inputs.
fn effort_for(level: i32) -> i32 {
    match level {
        -1 | 5 | 6 => 7,
        9 => 8,
        other => other,
    }
}

struct Compressor {
    stream: Deflate,
    format: Format,
    /// The level that the header is to state, where that is not the one in use.
    stated_level: Option<i32>,
    _held: Held,
}

impl Compressor {
    fn new(step: &Step, settings: Settings) -> OpResult<Self> {
        let Settings { format, level, mem_level, .. } = settings;
        // zlib-rs panics on what is refused here.
        let window_bits = match (format, i32::from(settings.window_bits)) {
            (Format::Zlib, bits @ 8..=15) => bits,
            (Format::Raw, bits @ 9..=15) => -bits,
            (Format::Gzip, bits @ 9..=15) => bits + 16,
            _ => return Err(refused()),
        };
        if !(-1..=9).contains(&level) || !(1..=9).contains(&mem_level) {
            return Err(refused());
        }
        let strategy = Strategy::try_from(settings.strategy).map_err(|()| refused())?;
        let held = step.hold(DEFLATE_BYTES)?;
        let config = DeflateConfig {
            level: effort_for(level),
            window_bits,
            mem_level,
            strategy,
            ..DeflateConfig::default()
        };
        let mut stream = Deflate::new_with_config(config);
        if let Some(dictionary) =
            settings.dictionary.filter(|bytes| format != Format::Gzip && !bytes.is_empty())
        {
            stream.set_dictionary(&dictionary).map_err(|_| refused())?;
        }
        let states_level = matches!(strategy, Strategy::Default | Strategy::Filtered);
        let stated_level = (states_level && effort_for(level) != level).then_some(level);
        Ok(Self { stream, format, stated_level, _held: held })
    }

    /// The level in a header only informs: RFC 1950's FLEVEL, and RFC 1952's XFL.
    fn restate_level(&mut self, first_output: &mut [u8]) {
        const HAS_DICTIONARY: u8 = 0x20;
        match (self.stated_level.take(), self.format, first_output) {
            (Some(9), Format::Gzip, [_, _, _, _, _, _, _, _, extra_flags, ..]) => *extra_flags = 2,
            (Some(level @ ..=6), Format::Zlib, [method, flags, ..]) => {
                let unchecked = (*flags & HAS_DICTIONARY) | if level == 5 { 0x40 } else { 0x80 };
                *flags = unchecked + (31 - u16::from_be_bytes([*method, unchecked]) % 31) as u8;
            }
            _ => {}
        }
    }
}

impl Coder for Compressor {
    fn advance(&mut self, input: &[u8], output: &mut [u8], flush: u8) -> OpResult<Progress> {
        let flush = match flush {
            0 => DeflateFlush::NoFlush,
            1 => DeflateFlush::PartialFlush,
            2 => DeflateFlush::SyncFlush,
            3 => DeflateFlush::FullFlush,
            4 => DeflateFlush::Finish,
            5 => DeflateFlush::Block,
            _ => return Err(stream_error()),
        };
        let (read, written) = (self.stream.total_in(), self.stream.total_out());
        let status = self.stream.compress(input, output, flush).map_err(|_| stream_error())?;
        self.restate_level(output);
        Ok(Progress {
            read: (self.stream.total_in() - read) as usize,
            written: (self.stream.total_out() - written) as usize,
            ended: status == Status::StreamEnd,
        })
    }

    fn is_slow(&self) -> bool {
        false
    }

    fn set_level(&mut self, level: i32) -> OpResult<()> {
        self.stream.set_level(effort_for(level)).map(drop).map_err(|_| stream_error())
    }
}

struct Decompressor {
    stream: Inflate,
    format: Format,
    window_bits: u8,
    dictionary: Vec<u8>,
    ended: bool,
    _held: Held,
}

impl Decompressor {
    fn new(step: &Step, format: Format, window_bits: u8, dictionary: Vec<u8>) -> OpResult<Self> {
        // Zero means the size that the header states.
        if !(8..=15).contains(&window_bits) && (window_bits != 0 || format == Format::Raw) {
            return Err(refused());
        }
        let held = step.hold(INFLATE_BYTES + dictionary.len())?;
        let mut stream = Self::stream(format, window_bits);
        if format == Format::Raw && !dictionary.is_empty() {
            stream.set_dictionary(&dictionary).map_err(|_| refused())?;
        }
        Ok(Self { stream, format, window_bits, dictionary, ended: false, _held: held })
    }

    fn stream(format: Format, window_bits: u8) -> Inflate {
        match format {
            Format::Raw => Inflate::new(false, window_bits),
            Format::Zlib => Inflate::new(true, window_bits),
            Format::Gzip => Inflate::new(true, window_bits + 16),
            Format::Either => Inflate::new(true, window_bits + 32),
        }
    }

    fn supply_dictionary(&mut self) -> OpResult<()> {
        if self.dictionary.is_empty() {
            return Err(zlib_error("Z_NEED_DICT", 2, "Missing dictionary"));
        }
        self.stream
            .set_dictionary(&self.dictionary)
            .map(drop)
            .map_err(|_| zlib_error("Z_NEED_DICT", 2, "Bad dictionary"))
    }
}

impl Coder for Decompressor {
    fn advance(&mut self, input: &[u8], output: &mut [u8], _flush: u8) -> OpResult<Progress> {
        if let (Format::Either, Some(&first)) = (self.format, input.first()) {
            self.format = if first == GZIP_FIRST_BYTE { Format::Gzip } else { Format::Zlib };
        }
        if self.ended {
            // A gzip file may hold several members, and zeros may pad the last.
            if self.format != Format::Gzip || matches!(input.first(), None | Some(0)) {
                return Ok(Progress { read: 0, written: 0, ended: true });
            }
            self.stream = Self::stream(self.format, self.window_bits);
        }
        let (read, written) = (self.stream.total_in(), self.stream.total_out());
        self.ended = match self.stream.decompress(input, output, InflateFlush::NoFlush) {
            Ok(status) => status == Status::StreamEnd,
            Err(InflateError::NeedDict { .. }) => self.supply_dictionary().map(|()| false)?,
            Err(InflateError::DataError) => {
                return Err(zlib_error(
                    "Z_DATA_ERROR",
                    -3,
                    self.stream.error_message().unwrap_or("zlib error"),
                ));
            }
            Err(_) => return Err(stream_error()),
        };
        Ok(Progress {
            read: (self.stream.total_in() - read) as usize,
            written: (self.stream.total_out() - written) as usize,
            ended: self.ended,
        })
    }

    fn is_slow(&self) -> bool {
        false
    }
}
