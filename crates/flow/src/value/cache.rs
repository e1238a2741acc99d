//! How long the content of a stored value stays in memory after it has been read.

use std::{
    collections::{HashMap, VecDeque},
    sync::{Arc, Mutex, PoisonError, Weak, atomic::Ordering},
};

use super::{Content, Hash, Kind, Value, large::Large};

const ROOM_BYTES: usize = 16 << 20;
/// A content above this size would push most others out, or never fit. A few such are kept apart, since an `each` may
/// look into one long list for every item.
const HUGE_BYTES: usize = ROOM_BYTES / 4;
const HUGE_CONTENTS: usize = 3;

/// Keeps what was used lately. It keeps no value alive: the content goes with the value's last handle.
#[derive(Default)]
pub struct Cache {
    usual: Mutex<Queue>,
    huge: Mutex<Queue>,
    /// So that all mentions of a stored value have one handle, and it is read once for all of them.
    handles: Mutex<HashMap<Hash, Weak<Large>>>,
}

#[derive(Default)]
struct Queue {
    oldest_first: VecDeque<(Weak<Large>, usize)>,
    weight: usize,
}

impl Cache {
    /// The handle that the stored value has already, or else this one.
    pub(super) fn shared(&self, hash: Hash, value: Arc<Large>) -> Arc<Large> {
        let mut handles = self.handles.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = handles.get(&hash).and_then(Weak::upgrade).filter(|known| known.outline == value.outline) {
            return known;
        }
        // Before the map grows, it forgets the handles that are gone.
        if handles.len() == handles.capacity() {
            handles.retain(|_, handle| handle.strong_count() > 0);
            let live = handles.len();
            handles.reserve(live);
        }
        handles.insert(hash, Arc::downgrade(&value));
        value
    }

    pub(super) fn add(&self, value: &Arc<Large>, content: &Content) {
        let (queue, weight, room) = match bytes_in_memory(content) {
            bytes if bytes > HUGE_BYTES => (&self.huge, 1, HUGE_CONTENTS),
            bytes => (&self.usual, bytes, ROOM_BYTES),
        };
        let mut queue = queue.lock().unwrap_or_else(PoisonError::into_inner);
        queue.shrink_to(room - weight);
        queue.oldest_first.push_back((Arc::downgrade(value), weight));
        queue.weight += weight;
    }
}

impl Queue {
    fn shrink_to(&mut self, room: usize) {
        while self.weight > room
            && let Some((entry, weight)) = self.oldest_first.pop_front()
        {
            if let Some(value) = entry.upgrade() {
                if value.is_used.swap(false, Ordering::Relaxed) {
                    self.oldest_first.push_back((entry, weight));
                    continue;
                }
                value.set_cached(None);
            }
            self.weight -= weight;
        }
    }
}

/// A rough figure. Parsed lists and objects take many times the room of their text.
fn bytes_in_memory(content: &Content) -> usize {
    const HANDLE_BYTES: usize = 200;
    let part_bytes = |part: &Value| match part.as_written() {
        Some(text) => HANDLE_BYTES + text.len(),
        None if !part.is_small() => HANDLE_BYTES,
        None if part.kind() == Kind::Text => HANDLE_BYTES + part.outline().size as usize,
        None => HANDLE_BYTES + 10 * part.outline().size as usize,
    };
    match content {
        Content::Text(text) => text.len(),
        _ => content.parts().map(part_bytes).sum(),
    }
}
