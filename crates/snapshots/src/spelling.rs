//! How a folder spells its names. Most disks of macOS and Windows also find a file under other capitals, so that
//! something is found at a path does not show that it has that name.

use std::{collections::HashMap, fs, path::Path};

use crate::paths::{FilePath, folders_of, native, parent_of, shown, without_slash};

/// The names in one folder, by their form in lower case.
type Listing = HashMap<String, Vec<Vec<u8>>>;

/// It lists each folder once, so it does not see later changes.
pub struct Spelling<'a> {
    root: &'a Path,
    /// `None` for a folder that cannot be listed.
    listings: HashMap<FilePath, Option<Listing>>,
}

impl<'a> Spelling<'a> {
    pub fn of(root: &'a Path) -> Self {
        Self { root, listings: HashMap::new() }
    }

    /// A path that exists, with its last name as its folder has it. `None` if that differs by more than capitals.
    pub fn on_disk(&mut self, path: &[u8]) -> Option<FilePath> {
        let (folder, path) = (parent_of(path), without_slash(path));
        let listing = self.listings.entry(folder.to_vec()).or_insert_with(|| list(&self.root.join(native(folder))));
        let Some(listing) = listing else { return Some(path.to_vec()) };
        let name = &path[folder.len()..];
        let alike = listing.get(&lower_case(name))?;
        let found = alike.iter().find(|other| *other == name).or(alike.first())?;
        Some([folder, found.as_slice()].concat())
    }

    /// Whether each name of a path that exists is just as its folder has it.
    pub fn is_exact(&mut self, path: &[u8]) -> bool {
        folders_of(path).chain([path]).all(|part| self.on_disk(part).as_deref() == Some(without_slash(part)))
    }
}

fn list(folder: &Path) -> Option<Listing> {
    let mut listing = Listing::new();
    for entry in fs::read_dir(folder).ok()? {
        let name = entry.ok()?.file_name().into_encoded_bytes();
        listing.entry(lower_case(&name)).or_default().push(name);
    }
    Some(listing)
}

fn lower_case(name: &[u8]) -> String {
    shown(name).to_lowercase()
}
