//! Tables as people save them: CSV, TSV, JSON Lines and xlsx.
