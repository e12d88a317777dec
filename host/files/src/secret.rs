//! Telling a key from an ordinary file that has the name of one.

use serde_json::Value;

/// Parts of the names under which JSON keeps a key.
const KEY_NAMES: [&str; 9] =
    ["token", "secret", "key", "pass", "auth", "credential", "cookie", "session", "jwt"];
/// An unbroken string of this length may be a key, whatever it is called.
const KEY_LENGTH: usize = 20;

/// Whether the content is of a kind that holds no key. Anything else is taken for one.
pub fn is_harmless(name: &str, bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    if name.to_ascii_lowercase().ends_with(".json") {
        let json = serde_json::from_str::<Value>(&text);
        return json
            .is_ok_and(|json| (json.is_object() || json.is_array()) && !has_key(&json, false));
    }
    let is_public =
        |label: &str| label.starts_with("CERTIFICATE") || label.starts_with("PUBLIC KEY");
    let is_slide_deck = bytes.starts_with(b"PK\x03\x04");
    is_slide_deck
        || (text.contains("-----BEGIN ") && text.split("-----BEGIN ").skip(1).all(is_public))
}

fn has_key(value: &Value, is_named_so: bool) -> bool {
    match value {
        Value::String(text) => is_named_so || text.split(' ').any(|word| word.len() >= KEY_LENGTH),
        Value::Array(items) => items.iter().any(|item| has_key(item, is_named_so)),
        Value::Object(fields) => fields.iter().any(|(name, value)| {
            let name = name.to_lowercase();
            has_key(value, is_named_so || KEY_NAMES.iter().any(|part| name.contains(part)))
        }),
        _ => false,
    }
}
