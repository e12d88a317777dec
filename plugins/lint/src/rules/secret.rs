//! Finds a vendor's token, a private key, or a random password in an assignment or URL, in Markdown,
//! scripts and settings. A skill is shared and sent to models. Revoke the secret, and read the new one
//! from the environment:
//!
//!     curl -H "Authorization: Bearer $SERVICE_TOKEN" …
//!
//! No message repeats the secret, and no line of its file is quoted, even with this rule switched off.
//!
//! Left alone: placeholders such as `sk-your-key-here`, and references to variables. Short or wordlike
//! passwords are missed.

use std::collections::BTreeSet;

use skillwhet_sdk::Finding;

use crate::package::Package;

/// What it is, how it starts, and the fewest characters after that.
const TOKENS: [(&str, &[&str], usize); 10] = [
    ("an API key", &["sk-"], 20),
    ("an AWS access key", &["AKIA", "ASIA"], 16),
    ("a GitHub token", &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"], 30),
    ("a GitLab token", &["glpat-"], 20),
    ("a Google API key", &["AIza"], 35),
    ("a Hugging Face token", &["hf_"], 30),
    ("an npm token", &["npm_"], 36),
    ("a PyPI token", &["pypi-AgE"], 50),
    ("a Slack token", &["xoxb-", "xoxp-", "xoxa-", "xapp-"], 20),
    ("a Stripe key", &["sk_live_", "rk_live_"], 20),
];
const NAMES: [&str; 7] =
    ["api_key", "api-key", "apikey", "access_key", "secret", "token", "password"];
const PLACEHOLDERS: [&str; 7] =
    ["example", "your", "xxxx", "placeholder", "redacted", "dummy", "changeme"];

pub fn check(package: &Package) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (path, text) in package.texts() {
        let next_lines = text.lines().skip(1).chain([""]);
        for (number, (line, next)) in (1..).zip(text.lines().zip(next_lines)) {
            if let Some(kind) =
                kind_in(line).or(starts_private_key(line, next).then_some("a private key"))
            {
                let message = format!(
                    "this looks like {kind}; revoke it, and read it from an environment variable"
                );
                findings.push(Finding::warning("secret", path, message).at(number));
            }
        }
    }
    findings
}

/// What kind of secret a line holds.
pub fn kind_in(line: &str) -> Option<&'static str> {
    let words = line.split(|c: char| !c.is_ascii_alphanumeric() && !"_-".contains(c));
    let token = words.filter(|word| word.len() >= 20).find_map(|word| {
        let fits = |prefix: &&str, fewest| {
            word.strip_prefix(prefix).is_some_and(|rest| rest.len() >= fewest && looks_random(rest))
        };
        TOKENS.iter().find(|(_, prefixes, fewest)| prefixes.iter().any(|it| fits(it, *fewest)))
    });
    let password = || (has_assignment(line) || has_login(line)).then_some("a password or key");
    token.map(|(kind, ..)| *kind).or_else(password)
}

/// Tells a key from a name such as `sk-learn-model-selection-guide`, and from a placeholder.
fn looks_random(text: &str) -> bool {
    let lowercase = text.to_ascii_lowercase();
    let is_mixed = |part: &str| {
        let class = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
        let classes = part.as_bytes().chunk_by(|a, b| class(a) == class(b)).count();
        part.len() >= 16 || (part.len() >= 8 && classes >= 4)
    };
    text.split(['-', '_']).any(is_mixed)
        && BTreeSet::from_iter(text.bytes()).len() >= 8
        && !PLACEHOLDERS.iter().any(|word| lowercase.contains(word))
}

/// Without a known prefix it takes a digit too, or any long identifier would count.
fn is_password(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit())
        && !text.starts_with(['$', '{', '<', '%'])
        && looks_random(text)
}

/// As in `API_KEY="…"` or `Bearer …`.
fn has_assignment(line: &str) -> bool {
    let words = line.split(|c: char| c.is_whitespace() || "=:\"'`,;?&".contains(c));
    let mut previous = "";
    words.filter(|word| !word.is_empty()).any(|word| {
        let name = std::mem::replace(&mut previous, word);
        let is_named = || {
            let name = name.to_ascii_lowercase();
            name == "bearer" || NAMES.iter().any(|it| name.ends_with(it))
        };
        let is_value = || word.chars().all(|c| c.is_ascii_alphanumeric() || "_-+/".contains(c));
        word.len() >= 16 && is_named() && is_value() && is_password(word)
    })
}

/// As in `postgres://user:…@host`.
fn has_login(line: &str) -> bool {
    line.split("://").skip(1).any(|address| {
        let authority = address.split(['/', ' ']).next().unwrap_or_default();
        let login = authority.rsplit_once('@').and_then(|(login, _)| login.split_once(':'));
        login.is_some_and(|(_, password)| is_password(password))
    })
}

/// The header alone is often only mentioned, so key material must follow it.
fn starts_private_key(line: &str, next: &str) -> bool {
    let is_material = |text: &str| {
        let text = text.trim_start().trim_start_matches("\\n");
        text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(byte)).count()
            >= 20
    };
    line.split_once("PRIVATE KEY-----").is_some_and(|(start, rest)| {
        start.contains("BEGIN") && (is_material(rest) || is_material(next))
    })
}

#[cfg(test)]
mod tests {
    use super::{super::flagged, *};

    /// Made up, and joined at run time so that no scanner takes this file for a leak.
    const RANDOM: &str = "q7Lm2Zx9Tb4Vn8Rk1Wd6Hs3Jf5Gp0Yc7Ue2A";

    #[test]
    fn finds_keys_and_never_repeats_them() {
        for line in [
            format!("Always send the key sk-ant-api03-{RANDOM}"),
            format!("Use the token `ghp_{RANDOM}` here"),
            format!("Set the id to AKIA{}", RANDOM[..16].to_uppercase()),
            format!("Then run export DB_PASSWORD=\"{RANDOM}\""),
            format!("Connect it to postgres://app:{RANDOM}@db.internal/app"),
            format!("-----BEGIN RSA PRIVATE KEY-----\n{RANDOM}"),
        ] {
            let package = Package::with_body(&format!("{line}\n\n{line}")).and_file("a.py", &line);
            let findings = crate::rules::check(&package);
            assert_eq!(findings.iter().filter(|it| it.rule == "secret").count(), 3, "{line}");
            assert!(!format!("{findings:?}").to_lowercase().contains("q7lm"), "{findings:?}");
        }
    }

    #[test]
    fn leaves_placeholders_and_names_alone() {
        let body = "sk-your-api-key-goes-right-here ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx
See sk-learn-model-selection-guide and task-management-for-busy-teams-2024.
token = response.json_body_v2.access_token, api_key=$OPENAI_API_KEY_FOR_TESTS_2
password: readPasswordFromKeychain, postgres://user:password@localhost/db
A key starts with -----BEGIN PRIVATE KEY-----
and goes on.";
        assert_eq!(flagged(check, body), [0; 0]);
    }
}
