//! The editor's request, read back.

#[derive(Default)]
pub struct EditorRequest<'a> {
    /// The text of `SKILL.md`.
    pub skill: &'a str,
    pub receipts: Vec<ParsedReceipt<'a>>,
    pub rejected: &'a str,
}

pub struct ParsedReceipt<'a> {
    pub task: &'a str,
    /// In lowercase.
    pub prompt: String,
    pub needs: Vec<Requirement<'a>>,
    /// What a failed `trigger` check wanted.
    pub should_trigger: Option<bool>,
}

/// What a failed `checklist` check asks for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Requirement<'a> {
    pub omit: bool,
    pub text: &'a str,
}

impl<'a> EditorRequest<'a> {
    pub fn read(request: &'a str) -> Self {
        let mut shown = Self::default();
        for Section { name, label, body } in sections(request) {
            match name {
                "skill" if shown.skill.is_empty() => shown.skill = body,
                "receipt" => shown.receipts.push(ParsedReceipt::read(label, body)),
                "rejected" => shown.rejected = body,
                _ => {}
            }
        }
        shown
    }
}

impl<'a> ParsedReceipt<'a> {
    fn read(task: &'a str, text: &'a str) -> Self {
        let mut receipt =
            Self { task, prompt: String::new(), needs: Vec::new(), should_trigger: None };
        for Section { name, body, .. } in sections(text) {
            match name {
                "prompt" => receipt.prompt = body.to_lowercase(),
                "failed_check" if body.starts_with("loads the skill") => {
                    receipt.should_trigger = Some(true);
                }
                "failed_check" if body.starts_with("leaves the skill") => {
                    receipt.should_trigger = Some(false);
                }
                "failed_check" => receipt.needs.extend(Requirement::read(body)),
                _ => {}
            }
        }
        receipt
    }
}

impl<'a> Requirement<'a> {
    fn read(check: &'a str) -> Option<Self> {
        let (verb, text) = check.lines().next()?.strip_suffix('"')?.split_once(" \"")?;
        let omit = verb.ends_with("omits");
        (omit || verb.ends_with("includes")).then_some(Self { omit, text })
    }
}

/// `<name attribute="label">`, the body and `</name>`, with each tag on a line of its own.
struct Section<'a> {
    name: &'a str,
    label: &'a str,
    body: &'a str,
}

/// The outermost sections of `text`.
fn sections(mut text: &str) -> impl Iterator<Item = Section<'_>> {
    std::iter::from_fn(move || {
        loop {
            let (line, rest) = text.split_once('\n')?;
            let Some(tag) = line.strip_prefix('<').and_then(|tag| tag.strip_suffix('>')) else {
                text = rest;
                continue;
            };
            let name = tag.split(' ').next()?;
            let (body, after) = text[line.len()..].split_once(&format!("\n</{name}>"))?;
            text = after;
            let label = tag.split('"').nth(1).unwrap_or_default();
            return Some(Section { name, label, body: body.trim_start_matches('\n') });
        }
    })
}
