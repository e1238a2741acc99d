use std::{env, fs, path::Path};

use turnwise_engine::protocol::Registry;

#[test]
fn the_typescript_types_match_the_rust_ones() {
    let mut registry = Registry::default();
    turnwise_engine::register(&mut registry);
    turnwise_interop::register(&mut registry);
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../plugin/protocol.generated.ts");
    if env::var_os("UPDATE").is_some() {
        fs::write(&path, registry.typescript()).unwrap();
    }
    let fresh = fs::read_to_string(&path).unwrap() == registry.typescript();
    assert!(fresh, "out of date: run `UPDATE=1 cargo test -p turnwise --test protocol`");
}
