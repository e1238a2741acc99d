//! Reads pieces of objects one after another, as one stream.

use std::{
    collections::VecDeque,
    io::{self, Cursor, Read},
};

use super::{BATCH_BYTES, Bucket, Piece, missing};
use crate::error::{Error, Result};

pub struct Download<'a> {
    bucket: &'a dyn Bucket,
    unasked: &'a [Piece],
    arrived: VecDeque<Cursor<Vec<u8>>>,
    /// Why a read has failed, which an I/O error could not say in both languages.
    pub failure: Option<Error>,
}

impl<'a> Download<'a> {
    pub fn new(bucket: &'a dyn Bucket, pieces: &'a [Piece]) -> Self {
        Self { bucket, unasked: pieces, arrived: VecDeque::new(), failure: None }
    }

    fn ask_for_more(&mut self) -> Result<()> {
        let mut bytes = 0;
        let has_room = |piece: &&Piece| {
            let has_room = bytes < BATCH_BYTES;
            bytes += piece.range.end - piece.range.start;
            has_room
        };
        let (batch, rest) = self.unasked.split_at(self.unasked.iter().take_while(has_room).count());
        self.unasked = rest;
        self.arrived.extend(get_whole(self.bucket, batch)?.into_iter().map(Cursor::new));
        Ok(())
    }
}

impl Read for Download<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.arrived.is_empty()
            && let Err(error) = self.ask_for_more()
        {
            return Err(io::Error::other(self.failure.insert(error).clone()));
        }
        let Some(piece) = self.arrived.front_mut() else { return Ok(0) };
        let count = piece.read(buffer)?;
        if piece.position() == piece.get_ref().len() as u64 {
            self.arrived.pop_front();
        }
        Ok(count)
    }
}

/// Fails if any piece is absent or is cut short.
pub fn get_whole(bucket: &dyn Bucket, pieces: &[Piece]) -> Result<Vec<Vec<u8>>> {
    let whole = |(piece, bytes): (&Piece, Option<Vec<u8>>)| {
        let size = piece.range.end - piece.range.start;
        bytes.filter(|bytes| bytes.len() as u64 == size).ok_or_else(|| missing(&piece.name))
    };
    pieces.iter().zip(bucket.get(pieces)?).map(whole).collect()
}
