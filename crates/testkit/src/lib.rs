//! A scripted model server and a launcher for real DSH.
