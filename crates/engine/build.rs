//! Lists the flows that ship inside the program, as `(id, text)`.

use std::{env, fs, path::Path};

fn main() {
    let out = env::var("OUT_DIR").expect("set by cargo");
    for (list, folder) in [("builtin.rs", "builtin"), ("examples.rs", "../../examples")] {
        println!("cargo::rerun-if-changed={folder}");
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let mut names: Vec<String> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        names.retain(|name| name.ends_with(".yaml") && !name.ends_with(".test.yaml"));
        names.sort();
        let row = |name: &String| {
            let id = name.trim_end_matches(".yaml");
            format!(r#"({id:?}, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/{folder}/", {name:?}))),"#)
        };
        let rows: String = names.iter().map(row).collect();
        fs::write(Path::new(&out).join(list), format!("&[{rows}]")).expect("cargo's folder is writable");
    }
}
