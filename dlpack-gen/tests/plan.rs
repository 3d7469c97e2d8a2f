//! The steps that both conventions are lowered to, as plugins get them.

use serde_json::{Value, json};

use crate::library::{stored, with_descriptions, with_function};
use crate::support::Sandbox;

const INTERFACE: &str = r#"
format = 2
name = "store"
version = "0.1.0"

[[handle]]
name = "Store"
c_name = "store"
release = "store_free"

[[function]]
name = "add"
c_name = "store_add"
parameters = [
    { name = "self", type = "*mut Store" },
    { name = "count", type = "i32" },
    { name = "kept", type = "*mut DLTensor", access = "write", kept_by = "self", ANY },
    { name = "old", type = "*mut DLManagedTensor", access = "read", ownership = "given", ANY },
    { name = "new", type = "*mut DLManagedTensor", access = "read", ownership = "given_on_success", ANY },
    { name = "label", type = "*mut *const c_char", out = true, array = false, ownership = "lent" },
    { name = "view", type = "*mut *mut Store", out = true, array = false, ownership = "given", optional = true },
]
returns = { type = "c_int" }
fails = "nonzero"
"#;

/// Each step's name, and the inputs and outputs that it concerns.
fn steps_of(request: &Value, function: &str) -> Vec<String> {
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let interface = &request["interface"];
    let classes = list(&interface["classes"]);
    let methods = classes.iter().flat_map(|it| list(&it["functions"]));
    let mut functions = list(&interface["functions"]).into_iter().chain(methods);
    let function = functions.find(|it| it["name"] == function).unwrap();
    let describe = |step: &Value| {
        let mut text = step["step"].as_str().unwrap().to_owned();
        for key in ["input", "first", "second", "held", "output"] {
            text.extend(step[key].as_u64().map(|index| format!(" {index}")));
        }
        text.extend(step["only_if"].as_u64().map(|index| format!(" if {index}")));
        text.extend(step["by"]["kind"].as_str().map(|by| format!(" by {by}")));
        text
    };
    list(&function["plan"]["steps"])
        .iter()
        .map(describe)
        .collect()
}

#[test]
fn a_plain_function_checks_all_before_it_holds_or_gives_anything() {
    let any = r#"dtype = "any", device = "any", contiguous = "any""#;
    let sandbox = Sandbox::new();
    sandbox.write("store.toml", INTERFACE.replace("ANY", any));
    let request = sandbox.run("model --interface store.toml").exits(0).json();
    let expected = "bind, lend 0, check 1, lend 2, lend 3, lend 4, \
        check_disjoint 2 3, check_disjoint 2 4, hold 2 by argument, give 3, \
        call, test_failure, give 4, take 0, take 1 if 1, check_result, hold 0 by field, \
        release 4, release 3, release 2, release 0, return";
    assert_eq!(steps_of(&request, "add").join(", "), expected);
}

/// These run rustc, so they are among the `library::` tests that are left out under Wine.
mod of_a_library {
    use super::*;

    #[test]
    fn an_exported_function_has_the_same_steps() {
        let sandbox = with_descriptions(&stored("descriptions.jsonl"));
        let request = sandbox.run("model").exits(0).json();
        assert_eq!(
            steps_of(&request, "translate").join(", "),
            "bind, lend 0, check 1, call, test_failure, release 0"
        );
        assert_eq!(
            steps_of(&request, "mixed").join(", "),
            "bind, call, test_failure, take 0, take 1, take 2, take 4 if 3, take 5, take 6, take 8 if 7, return"
        );
    }

    #[test]
    fn a_stream_is_checked_and_never_released() {
        let (stream, text) = (json!({ "kind": "stream" }), json!({ "kind": "text" }));
        let sandbox = with_function(&[&stream, &text], None);
        let request = sandbox.run("model").exits(0).json();
        assert_eq!(
            steps_of(&request, "translate").join(", "),
            "bind, check 0, lend 1, call, test_failure, release 1"
        );
    }
}

#[test]
fn plugins_are_told_the_statuses() {
    let request = Sandbox::new().run("model").exits(0).json();
    let statuses = request["statuses"].as_array().unwrap();
    let wrong_device = statuses.iter().find(|it| it["value"] == 6).unwrap();
    assert_eq!(wrong_device["cased"]["snake"], "wrong_device");
    assert_eq!(request["error_bytes"], 512);
}
