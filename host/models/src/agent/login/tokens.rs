//! Reading a login file of any agent: a JSON object, whose fields are known by their names.

use std::collections::HashSet;

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use jiff::Timestamp;
use serde_json::Value;

/// Agents renew a login this many milliseconds before it expires.
const RENEWAL_MARGIN_MS: i64 = 5 * 60 * 1000;

fn is_token(name: &str) -> bool {
    let name = name.to_lowercase();
    name.ends_with("token") || name.ends_with("key") || name == "access" || name == "refresh"
}

/// Every field that is no object, at any depth.
fn fields(login: &Value) -> Vec<(&str, &Value)> {
    let all = login.as_object().into_iter().flatten();
    all.flat_map(|(name, it)| if it.is_object() { fields(it) } else { vec![(&**name, it)] })
        .collect()
}

fn filled(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.trim().is_empty())
}

pub fn tokens(login: &Value) -> impl Iterator<Item = &str> {
    fields(login).into_iter().filter(|(name, _)| is_token(name)).filter_map(|(_, it)| filled(it))
}

/// Whether it has places for tokens, and all are empty.
pub fn is_blank(login: &Value) -> bool {
    fields(login).iter().any(|(name, _)| is_token(name)) && tokens(login).next().is_none()
}

/// When the access token expires, in milliseconds.
fn expiry(login: &Value) -> Option<i64> {
    let claimed = |jwt: &Value| {
        let claims = URL_SAFE_NO_PAD.decode(jwt.as_str()?.split('.').nth(1)?).ok()?;
        serde_json::from_slice::<Value>(&claims).ok()?["exp"].as_i64()?.checked_mul(1000)
    };
    let times = fields(login).into_iter().filter_map(|(name, value)| match name {
        "access_token" => claimed(value),
        _ if name.starts_with("expir") => value.as_f64().map(|time| time as i64),
        _ => None,
    });
    times.min()
}

/// Whether an agent that starts now would renew it.
pub fn is_due(login: &Value) -> bool {
    expiry(login).is_some_and(|time| time < Timestamp::now().as_millisecond() + RENEWAL_MARGIN_MS)
}

/// Whether `new` lacks a token that `old` has, or has expired, and sooner.
pub fn is_worse(name: &str, old: &Value, new: &Value) -> bool {
    let is_over = |time| time < Timestamp::now().as_millisecond() && Some(time) < expiry(old);
    match old.as_object() {
        Some(parts) => {
            !new.is_object()
                || expiry(new).is_some_and(is_over)
                || parts
                    .iter()
                    .any(|(name, old)| holds_token(name, old) && is_worse(name, old, &new[name]))
        }
        None => holds_token(name, old) && filled(new).is_none(),
    }
}

fn holds_token(name: &str, value: &Value) -> bool {
    (is_token(name) && filled(value).is_some()) || tokens(value).next().is_some()
}

/// The user's login, with each part that an agent renewed from `lent` to `saved`. A part that has
/// changed under the user's hands stays as it is, unless it was blanked, as by an agent of
/// their own that lost the race.
pub fn merge(users: &Value, lent: &Value, saved: &Value, retired: &HashSet<String>) -> Value {
    let is_bad = is_worse("", lent, saved) || tokens(saved).any(|token| retired.contains(token));
    let (mut merged, saved) = (users.clone(), if is_bad { lent } else { saved });
    for (name, part) in merged.as_object_mut().into_iter().flatten() {
        let (old, new) = (&lent[name], &saved[name]);
        if !old.is_null() && !new.is_null() && (part == old || is_blank(part) || is_blank(users)) {
            *part = new.clone();
        }
    }
    merged
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn login(token: &str, expiry: i64) -> Value {
        json!({"oauth": {"accessToken": token, "refreshToken": token, "expiresAt": expiry}})
    }

    #[test]
    fn only_a_renewal_reaches_the_user() {
        let (old, new, retired) =
            (login("old", 5), login("new", i64::MAX), ["older".into()].into());
        let merge = |users: &Value, saved: &Value| merge(users, &old, saved, &retired);
        assert_eq!(merge(&old, &new), new);
        assert_eq!(merge(&login("", 0), &new), new, "the user's own agent lost the race");
        for users in [login("another account", 9), json!({})] {
            assert_eq!(merge(&users, &new), users);
        }
        for spoilt in [
            login("", 0),
            login(" ", i64::MAX),
            login("expired", 4),
            login("older", i64::MAX),
            json!({"oauth": {"accessToken": "new", "expiresAt": i64::MAX}}),
            json!({"oauth": {"accessToken": "new", "refreshToken": null}}),
            json!({"oauth": null}),
            json!({}),
            json!([]),
        ] {
            assert_eq!(merge(&old, &spoilt), old, "{spoilt}");
        }
    }

    #[test]
    fn renewals_for_two_providers_are_both_kept_and_none_is_added() {
        let file = |a, b| json!({"a": {"refresh": a}, "b": {"refresh": b}});
        let mut saved = file("1", "2");
        saved["c"] = json!({"key": "planted"});
        assert_eq!(merge(&file("2", "1"), &file("1", "1"), &saved, &[].into()), file("2", "2"));
    }

    #[test]
    fn an_expiry_is_a_field_or_a_claim() {
        let jwt = |exp: i64| {
            let claims = URL_SAFE_NO_PAD.encode(json!({"exp": exp}).to_string());
            json!({"tokens": {"access_token": format!("e30.{claims}.x")}})
        };
        let now = Timestamp::now().as_second();
        assert!(is_due(&jwt(now + 60)) && is_due(&login("a", (now + 60) * 1000)));
        assert!(!is_due(&jwt(now + 3600)) && !is_due(&login("a", (now + 3600) * 1000)));
        assert!(!is_due(&json!({"key": "a"})));
    }
}
