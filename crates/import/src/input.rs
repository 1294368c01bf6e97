//! A file as UTF-8 text with `\n` line ends, however it was saved.

use std::{
    cell::Cell,
    fmt::Display,
    fs::File,
    io::{self, BufRead, BufReader, Read},
    rc::Rc,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use encoding_rs::{Decoder, DecoderResult, UTF_8};
use flate2::bufread::MultiGzDecoder;

use crate::{Escapes, ImportError, Options, Origin, sink::Halt, source::Source};

const CHUNK_BYTES: usize = 64 << 10;

/// An unclosed quote or bracket would otherwise pull the rest of a file into memory.
const MAX_ROW_MIB: i64 = 64;

const GZIP: &[u8] = b"\x1f\x8b";

const NOT_TEXT: [(&[u8], &str); 3] = [
    (b"\xd0\xcf\x11\xe0", "this is an old or encrypted Excel workbook; save it as .xlsx or CSV"),
    (b"\x28\xb5\x2f\xfd", "this is a Zstandard archive; unpack it with `zstd -d --long=31`"),
    (b"7z\xbc\xaf", "this is a 7-Zip archive; unpack it"),
];

/// The bytes consumed since the last row ended. Shared, because a parser holds the input.
#[derive(Clone, Default)]
pub(crate) struct RowBytes(Rc<Cell<i64>>);

impl RowBytes {
    pub fn reset(&self) {
        self.0.set(0);
    }

    /// For a part of the file that is passed over, and so takes no memory however long it is.
    pub fn unlimited<T>(&self, skip: impl FnOnce() -> T) -> T {
        let before = self.0.replace(i64::MIN);
        let result = skip();
        self.0.set(before);
        result
    }
}

pub(crate) struct Input<'s> {
    pub source: &'s Source,
    bytes: Box<dyn BufRead>,
    decoder: Decoder,
    ended: bool,
    after_return: bool,
    /// The `mysql` client leaves a text's carriage return as it is, so there it ends no line.
    keeps_returns: bool,
    /// The decoded text. What lies before `at` has been consumed.
    text: String,
    at: usize,
    /// Of the next byte. Shared, because a parser holds the input while rows are reported.
    pub line: Rc<Cell<u64>>,
    pub row_bytes: RowBytes,
    /// Why the input after `text` can't be read, if it can't.
    fault: Option<String>,
    fault_reached: bool,
}

impl<'s> Input<'s> {
    pub fn open(
        source: &'s Source,
        options: &Options,
        progress: Arc<AtomicU64>,
    ) -> Result<Self, ImportError> {
        let mut input = Self {
            source,
            bytes: unpack(source, progress)
                .map_err(|error| ImportError::new(source.name.display(), error))?,
            decoder: options.encoding.map_or(UTF_8, |encoding| encoding.0).new_decoder(),
            keeps_returns: options.escapes == Some(Escapes::Backslash),
            ended: false,
            after_return: false,
            text: String::new(),
            at: 0,
            line: Rc::new(Cell::new(1)),
            row_bytes: RowBytes::default(),
            fault: None,
            fault_reached: false,
        };
        while input.text.len() < CHUNK_BYTES && input.decode() {}
        // A wrong encoding mostly shows early, and then nothing should be imported.
        if input.fault.is_some() {
            input.consume(input.text.len());
            input.fault_reached = true;
        }
        input.failure().map_or(Ok(input), Err)
    }

    /// The first lines of the file. Call it before anything is read.
    pub fn start(&self) -> &str {
        &self.text
    }

    pub fn stop(&self, line: u64, cause: impl Display) -> Halt {
        Halt::at(Origin { path: self.source.name.clone(), line }, cause)
    }

    /// Why reading stopped. It is more exact than the error that a parser then reports.
    pub fn failure(&self) -> Option<ImportError> {
        let fault = self.fault.as_ref().filter(|_| self.fault_reached)?;
        Some(ImportError::new(
            Origin { path: self.source.name.clone(), line: self.line.get() },
            fault,
        ))
    }

    /// Appends to `text`. False once there is no more.
    fn decode(&mut self) -> bool {
        if self.ended || self.fault.is_some() {
            return false;
        }
        let bytes = match self.bytes.fill_buf() {
            Ok(bytes) => bytes,
            Err(error) => {
                self.fault = Some(format!("the file can't be read on: {error}"));
                return false;
            }
        };
        self.ended = bytes.is_empty();
        let mut text = String::with_capacity(3 * bytes.len() + 16);
        let (result, read) =
            self.decoder.decode_to_string_without_replacement(bytes, &mut text, self.ended);
        self.bytes.consume(read);
        if matches!(result, DecoderResult::Malformed(..)) {
            self.fault = Some(format!(
                "this is not {} text; name the file's encoding, as in --encoding gbk or --encoding windows-1252",
                self.decoder.encoding().name()
            ));
        }
        // A return at the end waits for the next part, which may start with its line feed.
        if self.after_return {
            text.insert(0, '\r');
        }
        self.after_return = !self.ended && self.fault.is_none() && text.ends_with('\r');
        let text = text[..text.len() - usize::from(self.after_return)].replace("\r\n", "\n");
        self.text += &if self.keeps_returns { text } else { text.replace('\r', "\n") };
        true
    }
}

impl BufRead for Input<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.at == self.text.len() {
            self.text.clear();
            self.at = 0;
            if self.row_bytes.0.get() > MAX_ROW_MIB << 20 {
                self.fault = Some(format!(
                    "a row is longer than the limit of {MAX_ROW_MIB} MiB; look above for a quote or bracket that is never closed or, if one JSON object holds all the rows, add --rows PATH"
                ));
            }
            while self.text.is_empty() && self.decode() {}
            if let Some(fault) = self.fault.as_deref().filter(|_| self.text.is_empty()) {
                self.fault_reached = true;
                return Err(io::Error::other(fault));
            }
        }
        Ok(&self.text.as_bytes()[self.at..])
    }

    fn consume(&mut self, count: usize) {
        let consumed = &self.text.as_bytes()[self.at..][..count];
        self.line
            .update(|line| line + consumed.iter().filter(|byte| **byte == b'\n').count() as u64);
        self.row_bytes.0.update(|bytes| bytes + count as i64);
        self.at += count;
    }
}

impl Read for Input<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}

fn unpack(source: &Source, progress: Arc<AtomicU64>) -> io::Result<Box<dyn BufRead>> {
    let mut file = BufReader::with_capacity(CHUNK_BYTES, Counted(source.open()?, progress));
    let start = file.fill_buf()?;
    if let Some((_, advice)) = NOT_TEXT.iter().find(|(magic, _)| start.starts_with(magic)) {
        return Err(io::Error::other(*advice));
    }
    Ok(match start.starts_with(GZIP) {
        true => Box::new(BufReader::with_capacity(CHUNK_BYTES, MultiGzDecoder::new(file))),
        false => Box::new(file),
    })
}

struct Counted(File, Arc<AtomicU64>);

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|count| _ = self.1.fetch_add(*count as u64, Ordering::Relaxed))
    }
}
