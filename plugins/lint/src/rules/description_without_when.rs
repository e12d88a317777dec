//! Finds a description that names no occasion for the skill. The agent picks a skill by its description alone.
//!
//!     Instead of   description: Fills in PDF forms.
//!     write        description: Fills in PDF forms. Use when asked to complete a form.
//!
//! Left alone: a skill with `when_to_use` or `disable-model-invocation: true`, and a description with
//! letters outside ASCII.

use serde_json::Value;
use skillwhet_sdk::Finding;

use crate::package::Package;

const CUES: &str = "when whenever if before after during while anytime use used useful trigger \
    triggers triggered invoke activate activates applies ask asks asked mentions requests \
    wenn quand lorsque cuando quando wanneer";

pub fn check(package: &Package) -> Vec<Finding> {
    let description = package.field("description").and_then(Value::as_str).unwrap_or_default();
    let description = description.trim().to_lowercase();
    let mut words = description.split(|c: char| !c.is_alphabetic());
    let says_when = words.any(|word| CUES.split(' ').any(|cue| cue == word));
    // The cues cannot speak for most other languages.
    let unknown_language = description.contains(|c: char| c.is_alphabetic() && !c.is_ascii());
    let needs_none = package.field("when_to_use").is_some()
        || package.field("disable-model-invocation") == Some(&Value::Bool(true));
    if description.is_empty() || says_when || unknown_language || needs_none {
        return vec![];
    }
    let message = "the description does not say when to use the skill; add \"Use when …\"";
    let finding = Finding::warning("description-without-when", &package.main().path, message);
    vec![finding.at(package.key_line("description"))]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn described(description: &str) -> Package {
        Package::with_body("").and_field("description", description)
    }

    #[test]
    fn wants_an_occasion() {
        assert_eq!(check(&described("Tools for user documents."))[0].line, Some(3));
        for good in ["Reads PDFs. Use for forms.", "WHEN: a PDF is attached", "读取 PDF 文件", ""]
        {
            assert_eq!(check(&described(good)), [], "{good}");
        }
    }

    #[test]
    fn vendor_keys_can_settle_it() {
        assert_eq!(check(&described("Reads PDFs.").and_field("when_to_use", "PDFs")), []);
        assert_eq!(check(&described("Deploys.").and_field("disable-model-invocation", true)), []);
    }
}
