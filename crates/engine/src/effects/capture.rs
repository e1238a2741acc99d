//! What a command has written so far.

use encoding_rs::{Decoder, Encoding};
use serde_json::json;
use turnwise_flow::Json;

use super::secrets::Secrets;

/// The size of a finished command's `text`.
const TEXT_BYTES: usize = 32 * 1024;
const LIVE_BYTES: usize = 4 * 1024;

struct Stream {
    decoder: Decoder,
    text: String,
    /// Some of its bytes were not text in the encoding.
    is_mangled: bool,
    /// How much of it has gone into `lines`.
    passed: usize,
}

impl Stream {
    fn decode(&mut self, chunk: &[u8], is_last: bool) {
        let mut text =
            String::with_capacity(self.decoder.max_utf8_buffer_length(chunk.len()).expect("a chunk is small"));
        let (_, _, had_errors) = self.decoder.decode_to_string(chunk, &mut text, is_last);
        self.text += &text;
        self.is_mangled |= had_errors;
    }
}

pub struct Capture<'a> {
    secrets: &'a Secrets<'a>,
    /// Standard output, then standard error.
    streams: [Stream; 2],
    /// The latest lines of both, masked. Going by whole lines keeps a secret or a character in one piece.
    lines: String,
}

impl<'a> Capture<'a> {
    pub fn new(secrets: &'a Secrets<'a>, encoding: &'static Encoding) -> Self {
        let stream = || Stream {
            decoder: encoding.new_decoder_without_bom_handling(),
            text: String::new(),
            is_mangled: false,
            passed: 0,
        };
        Self { secrets, streams: [stream(), stream()], lines: String::new() }
    }

    pub fn size(&self) -> usize {
        self.streams.iter().map(|stream| stream.text.len()).sum()
    }

    pub fn push(&mut self, stream: usize, chunk: &[u8]) {
        let start = self.streams[stream].text.len();
        self.streams[stream].decode(chunk, false);
        if let Some(end) = self.streams[stream].text[start..].rfind(['\n', '\r']) {
            self.pass(stream, start + end + 1);
        }
    }

    fn pass(&mut self, stream: usize, end: usize) {
        let stream = &mut self.streams[stream];
        self.lines += &self.secrets.mask(&stream.text.as_bytes()[stream.passed..end]);
        stream.passed = end;
        if self.lines.len() > 4 * TEXT_BYTES {
            self.lines = tail(&self.lines, 2 * TEXT_BYTES);
        }
    }

    pub fn live(&self) -> String {
        let mut text = tail(&self.lines, LIVE_BYTES);
        // An unfinished line could end in the first half of a secret.
        if !self.secrets.any_hidden() {
            for stream in &self.streams {
                text += &tail(&stream.text[stream.passed..], LIVE_BYTES);
            }
        }
        text
    }

    /// Takes note that no more will come, and says whether all of standard output was text. Standard error is only
    /// for reading.
    pub fn finish(&mut self) -> bool {
        for stream in &mut self.streams {
            stream.decode(&[], true);
        }
        !self.streams[0].is_mangled
    }

    /// The tail of both streams, once no more will come.
    pub fn text(&mut self) -> String {
        for stream in 0..self.streams.len() {
            self.pass(stream, self.streams[stream].text.len());
        }
        tail(&self.lines, TEXT_BYTES)
    }

    pub fn into_output(mut self, exit_code: Option<i32>) -> Json {
        let [stdout, stderr] = self.streams.each_ref().map(|stream| self.secrets.mask(stream.text.as_bytes()));
        let output = stdout.trim().to_owned();
        let mut all = json!({ "exitCode": exit_code });
        for (key, text) in [("stdout", stdout), ("stderr", stderr), ("output", output), ("text", self.text())] {
            all[key] = Json::String(text);
        }
        all
    }
}

/// The end of a text, behind a `…` if there was more.
pub fn tail(text: &str, bytes: usize) -> String {
    match text.ceil_char_boundary(text.len().saturating_sub(bytes)) {
        0 => text.to_owned(),
        start => format!("…{}", &text[start..]),
    }
}
