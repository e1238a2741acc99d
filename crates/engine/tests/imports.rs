//! The modules of a crate depend one way: no file or folder imports, at whatever remove, one that imports it.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use proc_macro2::TokenTree;
use syn::{Item, UseTree, visit::Visit};

/// Names from the crate's root, such as `["api", "runs"]`.
type Route = Vec<String>;

/// What one file defines and mentions. Its paths are as written.
#[derive(Default)]
struct Module {
    defined: BTreeSet<String>,
    imported: BTreeMap<String, Route>,
    globs: Vec<Route>,
    mentioned: Vec<Route>,
    children: Vec<String>,
}

impl Module {
    fn import(&mut self, mut route: Route, tree: &UseTree) {
        let (last, name) = match tree {
            UseTree::Path(path) => {
                route.push(path.ident.to_string());
                return self.import(route, &path.tree);
            }
            UseTree::Group(group) => return group.items.iter().for_each(|tree| self.import(route.clone(), tree)),
            UseTree::Glob(_) => {
                self.mentioned.push(route.clone());
                return self.globs.push(route);
            }
            UseTree::Name(name) => (&name.ident, None),
            UseTree::Rename(rename) => (&rename.ident, Some(rename.rename.to_string())),
        };
        if last != "self" {
            route.push(last.to_string());
        }
        self.mentioned.push(route.clone());
        self.imported.insert(name.unwrap_or_else(|| route[route.len() - 1].clone()), route);
    }

    /// Types that a macro such as `wire!` is given to define.
    fn define_in_macro(&mut self, invocation: &syn::Macro) {
        let words: Vec<TokenTree> = invocation.tokens.clone().into_iter().collect();
        for pair in words.windows(2) {
            if matches!(pair[0].to_string().as_str(), "struct" | "enum") {
                self.defined.insert(pair[1].to_string());
            }
        }
    }
}

impl Visit<'_> for Module {
    fn visit_item(&mut self, item: &Item) {
        let name = match item {
            Item::Mod(module) if module.ident == "tests" => return,
            Item::Mod(module) if module.content.is_none() => return self.children.push(module.ident.to_string()),
            Item::Use(import) => return self.import(Route::new(), &import.tree),
            Item::Macro(item) => {
                self.define_in_macro(&item.mac);
                item.ident.as_ref()
            }
            Item::Const(item) => Some(&item.ident),
            Item::Enum(item) => Some(&item.ident),
            Item::Fn(item) => Some(&item.sig.ident),
            Item::Static(item) => Some(&item.ident),
            Item::Struct(item) => Some(&item.ident),
            Item::Trait(item) => Some(&item.ident),
            Item::Type(item) => Some(&item.ident),
            _ => None,
        };
        self.defined.extend(name.map(ToString::to_string));
        syn::visit::visit_item(self, item);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.mentioned.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        }
        syn::visit::visit_path(self, path);
    }
}

struct Crate(BTreeMap<Route, Module>);

impl Crate {
    fn read(source: &Path) -> Self {
        let mut modules = BTreeMap::new();
        let mut unread = vec![Route::new()];
        while let Some(route) = unread.pop() {
            let stem = source.join(route.join("/"));
            let files = [stem.join("lib.rs"), stem.join("mod.rs"), stem.with_extension("rs")];
            let file = files.iter().find(|file| file.exists()).expect("a module has a file");
            let mut module = Module::default();
            module.visit_file(&syn::parse_file(&fs::read_to_string(file).unwrap()).unwrap());
            unread.extend(module.children.iter().map(|child| [&route[..], std::slice::from_ref(child)].concat()));
            modules.insert(route, module);
        }
        Self(modules)
    }

    /// The module that defines what `path` means in the module `at`, past any re-exports. `None` for another crate's.
    fn definer(&self, at: &[String], path: &[String]) -> Option<Route> {
        let Some((first, rest)) = path.split_first() else { return Some(at.to_vec()) };
        let module = &self.0[at];
        match first.as_str() {
            "crate" => self.definer(&[], rest),
            "self" => self.definer(at, rest),
            "super" => self.definer(&at[..at.len() - 1], rest),
            // A module and a function that it exports may have the same name.
            _ if module.children.contains(first) && !(rest.is_empty() && module.imported.contains_key(first)) => {
                self.definer(&[at, &path[..1]].concat(), rest)
            }
            _ if module.defined.contains(first) => Some(at.to_vec()),
            _ => match module.imported.get(first) {
                Some(route) if route[0] == *first && !module.children.contains(first) => None,
                Some(route) => self.definer(at, &[route, rest].concat()),
                None => {
                    let mut globbed = module.globs.iter().map(|glob| [at, glob].concat());
                    globbed.find(|child| self.0.get(child).is_some_and(|child| child.defined.contains(first)))
                }
            },
        }
    }

    /// The imports that are part of a circle. Two files count as the folders in which their routes part, so a circle
    /// between folders shows even if no file of theirs is in one.
    fn circles(&self) -> Vec<String> {
        let mut imports = BTreeMap::new();
        for (user, module) in &self.0 {
            for path in &module.mentioned {
                let Some(used) = self.definer(user, path).filter(|used| used != user) else { continue };
                let shared = user.iter().zip(&used).take_while(|(one, other)| one == other).count();
                let part = |route: &Route| (shared, route[..route.len().min(shared + 1)].to_vec());
                let example = format!("crate::{} uses {}", user.join("::"), path.join("::"));
                imports.entry((part(user), part(&used))).or_insert(example);
            }
        }
        // What uses nothing, or is used by nothing, is in no circle.
        loop {
            let (users, used): (BTreeSet<_>, BTreeSet<_>) = imports.keys().cloned().unzip();
            let before = imports.len();
            imports.retain(|(from, to), _| used.contains(from) && users.contains(to));
            if imports.len() == before {
                return imports.into_values().collect();
            }
        }
    }
}

fn assert_no_circle_in(name: &str) {
    let circles = Crate::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(name).join("src")).circles();
    assert!(circles.is_empty(), "these imports of `{name}` go in a circle:\n{}", circles.join("\n"));
}

#[test]
fn the_engine_has_no_circle_of_imports() {
    assert_no_circle_in("engine");
}

#[test]
fn interop_has_no_circle_of_imports() {
    assert_no_circle_in("interop");
}

#[test]
fn the_machine_has_no_circle_of_imports() {
    assert_no_circle_in("machine");
}

#[test]
fn a_circle_is_found_behind_a_re_export() {
    let source = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| fs::write(source.path().join(name), text).unwrap();
    write("lib.rs", "mod egg; mod hen; mod farm; pub use egg::*;");
    write("farm.rs", "use crate::hen;");
    write("hen.rs", "use crate::Egg; pub fn lay() {}");
    write("egg.rs", "pub struct Egg;");
    assert_eq!(Crate::read(source.path()).circles(), [""; 0]);

    write("egg.rs", "pub struct Egg; fn hatch() { super::hen::lay() }");
    let expected = ["crate::egg uses super::hen::lay", "crate::hen uses crate::Egg"];
    assert_eq!(Crate::read(source.path()).circles(), expected);
}
