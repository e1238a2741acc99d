//! Paths as Git has them: bytes, relative to a folder, with `/` between names. A folder's path ends with `/`, and the
//! top folder's is empty.

use std::{
    collections::BTreeMap,
    ops::Bound,
    path::{Path, PathBuf},
};

pub type FilePath = Vec<u8>;

pub fn shown(path: &[u8]) -> String {
    String::from_utf8_lossy(path).into_owned()
}

/// The folders that lead to a path, outermost first, without the top.
pub fn folders_of(path: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    (1..path.len()).filter(move |&end| path[end - 1] == b'/').map(move |end| &path[..end])
}

pub fn parent_of(path: &[u8]) -> &[u8] {
    folders_of(path).next_back().unwrap_or_default()
}

pub fn name_of(path: &[u8]) -> &[u8] {
    &path[parent_of(path).len()..]
}

/// `env` for `.env`, `.env.local`, `env.txt` and `env/`.
pub fn stem_of(path: &[u8]) -> &[u8] {
    name_of(path).split(|byte| b"./".contains(byte)).find(|part| !part.is_empty()).unwrap_or_default()
}

pub fn without_slash(path: &[u8]) -> &[u8] {
    path.strip_suffix(b"/").unwrap_or(path)
}

pub fn as_folder(path: &[u8]) -> FilePath {
    [path, b"/"].concat()
}

/// The paths of `files` that lie in a folder, at any depth.
pub fn inside<'a, T>(files: &'a BTreeMap<FilePath, T>, folder: &'a [u8]) -> impl Iterator<Item = &'a FilePath> {
    let from_there = files.range::<[u8], _>((Bound::Included(folder), Bound::Unbounded));
    from_there.map(|(path, _)| path).take_while(move |path| path.starts_with(folder))
}

/// The files that leave no room for a file at `path`: one in place of a folder of it, or those in a folder of its name.
pub fn in_the_way<T>(files: &BTreeMap<FilePath, T>, path: &[u8]) -> Vec<FilePath> {
    let above = folders_of(path).map(without_slash).filter(|name| files.contains_key(*name));
    above.map(<[u8]>::to_vec).chain(inside(files, &as_folder(path)).cloned()).collect()
}

pub fn is_git_folder(name: &[u8]) -> bool {
    name.eq_ignore_ascii_case(b".git")
}

/// Whether a path stays in its folder and out of every `.git`.
pub fn is_safe(path: &[u8]) -> bool {
    without_slash(path).split(|&byte| byte == b'/').all(|name| {
        // Windows drops a dot or a space at the end of a name, which would make `.git.` the same as `.git`.
        let is_special_on_windows = name.contains(&b'\\')
            || name.contains(&b':')
            || matches!(name.last(), Some(b'.' | b' '))
            || name.eq_ignore_ascii_case(b"git~1");
        !(matches!(name, b"" | b"." | b"..") || is_git_folder(name) || (cfg!(windows) && is_special_on_windows))
    })
}

/// For the system. A slash at the end would make it follow a link.
pub fn native(path: &[u8]) -> PathBuf {
    from_bytes(without_slash(path))
}

#[cfg(unix)]
pub fn from_bytes(bytes: &[u8]) -> PathBuf {
    <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into()
}

/// Windows takes `/` in most paths, but not in a link's target or in a path that begins with `\\?\`.
#[cfg(not(unix))]
pub fn from_bytes(bytes: &[u8]) -> PathBuf {
    shown(bytes).replace('/', "\\").into()
}

pub fn to_bytes(path: &Path) -> Vec<u8> {
    let portable = |&byte: &u8| if cfg!(windows) && byte == b'\\' { b'/' } else { byte };
    path.as_os_str().as_encoded_bytes().iter().map(portable).collect()
}

/// The path of the folder `inner` as seen from `outer`, if it lies there.
pub fn folder_within(outer: &Path, inner: &Path) -> Option<FilePath> {
    let path = to_bytes(inner.strip_prefix(outer).ok()?);
    Some(if path.is_empty() { path } else { as_folder(&path) })
}

/// In the quotes that Git reads.
pub fn quoted(path: &[u8]) -> Vec<u8> {
    let mut text = vec![b'"'];
    for &byte in path {
        match byte {
            b'"' | b'\\' => text.extend([b'\\', byte]),
            b'\n' => text.extend(b"\\n"),
            _ => text.push(byte),
        }
    }
    text.push(b'"');
    text
}
