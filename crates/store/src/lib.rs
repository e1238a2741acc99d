//! The SQLite store: journal, library, letters and blobs.
