//! Ids for files of one import that have the same name, such as `api/deploy.yaml` and `web/deploy.yaml`.

use std::{
    collections::{BTreeMap, HashSet},
    path::{Component, Path},
};

use crate::{
    api::ImportFile,
    files::{may_be_flow, stem},
    ids::numbered,
};

/// What tells a file from others of its name. One that is named twice is the same file.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Identity<'a> {
    folders: Vec<&'a str>,
    extension: &'a str,
    text: &'a str,
}

impl<'a> Identity<'a> {
    fn of(file: &'a ImportFile) -> Self {
        let path = Path::new(&file.name);
        let parts = path.parent().into_iter().flat_map(Path::components);
        let folders = parts.filter_map(|part| if let Component::Normal(name) = part { name.to_str() } else { None });
        let extension = path.extension().and_then(|extension| extension.to_str()).unwrap_or_default();
        Self { folders: folders.collect(), extension, text: &file.text }
    }
}

/// The id for the flow in each file: its name, with the folders or the extension that tell it from its namesakes.
/// The order of the files does not count, so importing a folder again gives the same ids.
pub fn ids_for(files: &[ImportFile]) -> Vec<String> {
    let mut ids: Vec<String> = files.iter().map(|file| stem(&file.name)).collect();
    let mut by_name: BTreeMap<String, BTreeMap<Identity, Vec<usize>>> = BTreeMap::new();
    for (index, file) in files.iter().enumerate() {
        by_name.entry(ids[index].clone()).or_default().entry(Identity::of(file)).or_default().push(index);
    }
    for namesakes in by_name.values_mut().filter(|namesakes| namesakes.len() > 1) {
        namesakes.retain(|identity, _| may_be_flow(identity.text));
    }
    let mut taken: HashSet<String> =
        by_name.iter().filter(|(_, namesakes)| namesakes.len() == 1).map(|(name, _)| name.clone()).collect();
    for (name, namesakes) in by_name.iter().filter(|(_, namesakes)| namesakes.len() > 1) {
        let sorted: Vec<&Identity> = namesakes.keys().collect();
        let (first, last) = (&sorted[0].folders, &sorted[sorted.len() - 1].folders);
        let shared = first.iter().zip(last).take_while(|(one, other)| one == other).count();
        for (place, (identity, indexes)) in namesakes.iter().enumerate() {
            let mut parts = identity.folders[shared..].to_vec();
            parts.push(name);
            let mut neighbours = [place.wrapping_sub(1), place + 1].into_iter().filter_map(|place| sorted.get(place));
            if neighbours.any(|other| other.folders == identity.folders) {
                parts.push(identity.extension);
            }
            let id = numbered(&parts.join("-")).find(|id| taken.insert(id.clone())).expect("the numbers have no end");
            for index in indexes {
                ids[*index].clone_from(&id);
            }
        }
    }
    ids
}
