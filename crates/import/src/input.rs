//! A file as UTF-8 text with `\n` line ends, however it was saved.

use std::{
    cell::Cell,
    fs::File,
    io::{self, BufRead, BufReader, Read},
    path::{Path, PathBuf},
    rc::Rc,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use encoding_rs::{Decoder, DecoderResult, UTF_8};
use flate2::bufread::MultiGzDecoder;

use crate::{Encoding, ImportError};

const CHUNK_BYTES: usize = 64 << 10;

/// An unclosed quote or bracket would otherwise pull the rest of a file into memory.
const MAX_ROW_MIB: usize = 64;

const GZIP: &[u8] = b"\x1f\x8b";

const NOT_TEXT: [(&[u8], &str); 4] = [
    (b"PK\x03\x04", "this is a workbook or a ZIP archive; save it as CSV, or unpack it"),
    (b"\xd0\xcf\x11\xe0", "this is an Excel workbook; save it as CSV"),
    (b"\x28\xb5\x2f\xfd", "this is a Zstandard archive; unpack it with `zstd -d --long=31`"),
    (b"7z\xbc\xaf", "this is a 7-Zip archive; unpack it"),
];

pub(crate) struct Input {
    path: PathBuf,
    bytes: Box<dyn BufRead>,
    decoder: Decoder,
    ended: bool,
    after_return: bool,
    /// The decoded text. What lies before `at` has been consumed.
    text: String,
    at: usize,
    /// Of the next byte. Shared, because a parser holds the input while rows are reported.
    pub line: Rc<Cell<u64>>,
    /// The bytes consumed since the last row was reported.
    pub row_bytes: Rc<Cell<usize>>,
    /// Why the input after `text` can't be read, if it can't.
    fault: Option<String>,
    fault_reached: bool,
}

impl Input {
    pub fn open(
        path: &Path,
        encoding: Option<Encoding>,
        progress: Arc<AtomicU64>,
    ) -> Result<Self, ImportError> {
        let mut input = Self {
            path: path.to_owned(),
            bytes: unpack(path, progress)
                .map_err(|error| ImportError::new(path.display(), error))?,
            decoder: encoding.map_or(UTF_8, |encoding| encoding.0).new_decoder(),
            ended: false,
            after_return: false,
            text: String::new(),
            at: 0,
            line: Rc::new(Cell::new(1)),
            row_bytes: Rc::default(),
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

    pub fn is_named_as_delimited(&self) -> bool {
        let name = self.path.to_string_lossy().to_lowercase();
        [".csv", ".tsv"].iter().any(|ending| name.trim_end_matches(".gz").ends_with(ending))
    }

    /// Why reading stopped. It is more exact than the error that a parser then reports.
    pub fn failure(&self) -> Option<ImportError> {
        let fault = self.fault.as_ref().filter(|_| self.fault_reached)?;
        Some(ImportError::new(format!("{}:{}", self.path.display(), self.line.get()), fault))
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
        let rest = text.strip_prefix('\n').filter(|_| self.after_return).unwrap_or(&text);
        self.text += &rest.replace("\r\n", "\n").replace('\r', "\n");
        self.after_return = text.ends_with('\r');
        true
    }
}

impl BufRead for Input {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.at == self.text.len() {
            self.text.clear();
            self.at = 0;
            if self.row_bytes.get() > MAX_ROW_MIB << 20 {
                self.fault = Some(format!(
                    "a row is longer than the limit of {MAX_ROW_MIB} MiB; look above for a quote or bracket that is never closed"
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
        self.row_bytes.update(|bytes| bytes + count);
        self.at += count;
    }
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}

fn unpack(path: &Path, progress: Arc<AtomicU64>) -> io::Result<Box<dyn BufRead>> {
    let mut file = BufReader::with_capacity(CHUNK_BYTES, Counted(File::open(path)?, progress));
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
