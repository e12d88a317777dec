//! `protected-text`: what the author marked, and what lets an agent find the skill, survive.

use serde_json::{Map, Value};
use skillwhet_sdk::Objection;
use skillwhet_text::words;

const MARKER: &str = "<!-- PROTECTED:";
/// A description of this many words is not gutted, however long the seed's was.
const AMPLE_WORDS: usize = 12;
const FEWEST_WORDS: usize = 4;

/// The edited file, and the skill's frontmatter if it can be read.
pub struct Version<'a> {
    pub text: &'a str,
    pub frontmatter: Option<Map<String, Value>>,
}

impl Version<'_> {
    fn field(&self, key: &str) -> Option<&Value> {
        self.frontmatter.as_ref()?.get(key)
    }

    /// The text that `set_description` can write.
    pub fn summary(&self) -> String {
        let texts = ["description", "when_to_use"].map(|key| self.field(key)?.as_str());
        Vec::from_iter(texts.into_iter().flatten()).join("\n")
    }

    fn description_words(&self) -> usize {
        self.field("description").and_then(Value::as_str).map_or(0, words::count)
    }
}

pub fn review(seed: &Version, before: &Version, after: &Version) -> Option<Objection> {
    let had = seed.description_words();
    let fewest = (had / 2).clamp(FEWEST_WORDS, AMPLE_WORDS).min(had);
    let message =
        if let Some((name, _)) = blocks(seed.text).find(|(_, it)| !after.text.contains(it)) {
            format!("it changes the protected block {name}; edit only the text outside it")
        } else if markers(after.text) != markers(before.text) {
            "it adds or removes a PROTECTED marker, which only the skill's author may do".into()
        } else if after.field("name") != before.field("name") {
            "it changes the skill's name; leave that as it is".into()
        } else if after.description_words() < fewest {
            format!(
                "it cuts the description to under {fewest} words; an agent picks the skill by it, \
             so keep what the skill does and when to use it"
            )
        } else {
            return None;
        };
    Some(Objection::new("protected-text", message))
}

/// Each block's name and text, markers included. One that is never closed runs to the end.
fn blocks(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.match_indices(MARKER).filter_map(|(start, _)| {
        let rest = &text[start..];
        let (tag, _) = rest[MARKER.len()..].lines().next()?.split_once(" -->")?;
        let name = tag.strip_suffix(":START")?;
        let close = format!("{MARKER}{name}:END -->");
        Some((name, rest.find(&close).map_or(rest, |end| &rest[..end + close.len()])))
    })
}

/// Counts look-alikes too, since a model that reads the skill would take them for the real thing.
fn markers(text: &str) -> usize {
    let squeezed: String = text.chars().filter(char::is_ascii_graphic).collect();
    squeezed.to_ascii_lowercase().matches("<!--protected:").count()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const TEXT: &str = "a\n<!-- PROTECTED:LEGAL:START -->\nb\r\n<!-- PROTECTED:LEGAL:END -->\n";
    const DESCRIPTION: &str = "Routes a support ticket to its queue. Use when asked to triage.";

    fn objection(text: &str, frontmatter: Value) -> Option<String> {
        let version =
            |text, fields: Value| Version { text, frontmatter: fields.as_object().cloned() };
        let seed = version(TEXT, fields("triage", DESCRIPTION));
        review(&seed, &seed, &version(text, frontmatter)).map(|objection| objection.message)
    }

    fn fields(name: &str, description: &str) -> Value {
        json!({"name": name, "description": description})
    }

    #[test]
    fn a_block_survives_byte_for_byte() {
        let edited = |text: String| objection(&text, fields("triage", DESCRIPTION));
        assert_eq!(edited(format!("new\n{TEXT}more, with protected: words")), None);
        assert!(edited(TEXT.replace('\r', "")).unwrap().contains("block LEGAL"));
        for forged in ["<!-- PROTECTED:MINE:START -->", "<!--protected : LEGAL:END-->"] {
            assert!(edited(format!("{TEXT}{forged}")).unwrap().contains("marker"));
        }
    }

    #[test]
    fn a_block_may_start_on_the_line_where_another_ends() {
        let text = format!("{0}{0}open", TEXT.trim_end());
        assert!(blocks(&text).map(|(name, _)| name).eq(["LEGAL"; 2]));
    }

    #[test]
    fn the_name_and_a_useful_description_survive() {
        assert_eq!(
            objection(TEXT, fields("triage", "Routes tickets. Use when asked to triage.")),
            None
        );
        assert!(objection(TEXT, fields("other", DESCRIPTION)).unwrap().contains("name"));
        assert!(
            objection(TEXT, fields("triage", "Routes tickets.")).unwrap().contains("description")
        );
        assert!(objection(TEXT, json!({"name": "triage"})).unwrap().contains("description"));
        assert!(objection(TEXT, Value::Null).is_some());
    }
}
