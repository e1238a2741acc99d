//! What Turnwise says to people, in English and Chinese.
