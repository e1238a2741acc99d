//! What a command has written so far.

use serde_json::json;
use turnwise_flow::Json;

use super::secrets::Secrets;

/// The size of a finished command's `text`.
const TEXT_BYTES: usize = 32 * 1024;
const LIVE_BYTES: usize = 4 * 1024;

#[derive(Default)]
struct Stream {
    bytes: Vec<u8>,
    /// How much of it has gone into `lines`.
    passed: usize,
}

pub struct Capture<'a> {
    secrets: &'a Secrets<'a>,
    /// Standard output, then standard error.
    streams: [Stream; 2],
    /// The latest lines of both, masked. Going by whole lines keeps a secret or a character in one piece.
    lines: String,
}

impl<'a> Capture<'a> {
    pub fn new(secrets: &'a Secrets<'a>) -> Self {
        Self { secrets, streams: Default::default(), lines: String::new() }
    }

    pub fn size(&self) -> usize {
        self.streams.iter().map(|stream| stream.bytes.len()).sum()
    }

    pub fn push(&mut self, stream: usize, chunk: &[u8]) {
        let start = self.streams[stream].bytes.len();
        self.streams[stream].bytes.extend_from_slice(chunk);
        if let Some(end) = chunk.iter().rposition(|byte| matches!(byte, b'\n' | b'\r')) {
            self.pass(stream, start + end + 1);
        }
    }

    fn pass(&mut self, stream: usize, end: usize) {
        let stream = &mut self.streams[stream];
        self.lines += &self.secrets.mask(&stream.bytes[stream.passed..end]);
        stream.passed = end;
        if self.lines.len() > 4 * TEXT_BYTES {
            self.lines = tail(&self.lines, 2 * TEXT_BYTES);
        }
    }

    pub fn live(&self) -> String {
        let mut text = tail(&self.lines, LIVE_BYTES);
        // An unfinished line could end in the first half of a secret.
        if !self.secrets.any_hidden() {
            for Stream { bytes, passed } in &self.streams {
                text += &String::from_utf8_lossy(&bytes[bytes.len().saturating_sub(LIVE_BYTES).max(*passed)..]);
            }
        }
        text
    }

    /// The tail of both streams, once no more will come.
    pub fn text(&mut self) -> String {
        for stream in 0..self.streams.len() {
            self.pass(stream, self.streams[stream].bytes.len());
        }
        tail(&self.lines, TEXT_BYTES)
    }

    pub fn into_output(mut self, exit_code: Option<i32>) -> Json {
        let [stdout, stderr] = self.streams.each_ref().map(|stream| self.secrets.mask(&stream.bytes));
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
