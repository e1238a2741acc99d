//! The items of a long list are kept as text, which nobody who reads them can tell.

use serde_json::json;
use turnwise_flow::{Effort, Json, Scope, Value, expr, template};

#[test]
fn an_item_of_a_long_list_reads_like_any_other() {
    let row =
        |index: usize| json!({ "n": index, "id": 7_312_345_678_901_234_567_u64, "note": "a\n\"é\"", "tags": [0.1] });
    let json: Json = (0..5000).map(row).collect();
    let list = Value::from(json.clone());
    let kept = list.items().unwrap().unwrap()[4999].clone();
    assert!(kept.as_written().is_some());
    assert_eq!(kept, Value::from(row(4999)));
    assert_eq!(kept.outline(), Value::from(row(4999)).outline());
    assert_eq!(kept.as_small(), Some(&row(4999)));
    assert_eq!(serde_json::to_value(&list).unwrap(), json);

    let scope = Scope { last: list, ..Scope::default() };
    assert_eq!(template::strict("{last.4999.tags.0} {last.4999.note}", &scope).unwrap(), "0.1 a\n\"é\"");
    let picked = expr::eval("last | selectattr('n', 'gt', 4997) | list", &scope, Effort::Full).unwrap();
    assert_eq!(picked, json!([row(4998), row(4999)]));
}
