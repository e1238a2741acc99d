use std::{cell::RefCell, collections::HashMap, rc::Rc};

/// Compiled forms by their source text. It starts over when full, so a long-lived engine does not grow.
pub(crate) struct CompiledCache<T> {
    capacity: usize,
    entries: RefCell<HashMap<String, Rc<T>>>,
}

impl<T> CompiledCache<T> {
    pub fn new(capacity: usize) -> Self {
        Self { capacity, entries: RefCell::default() }
    }

    pub fn get<E>(&self, source: &str, compile: impl FnOnce() -> Result<T, E>) -> Result<Rc<T>, E> {
        if let Some(known) = self.entries.borrow().get(source) {
            return Ok(known.clone());
        }
        let compiled = Rc::new(compile()?);
        let mut entries = self.entries.borrow_mut();
        if entries.len() >= self.capacity {
            entries.clear();
        }
        entries.insert(source.to_owned(), compiled.clone());
        Ok(compiled)
    }
}
