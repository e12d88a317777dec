//! What holds of any edit of any text.

use super::*;
use crate::frontmatter::{Frontmatter, body_start};

fn check_edit(text: &str, op: Op) {
    let skill = Skill::from_text("a", text);
    let Ok(splice) = Edit::from(op.clone()).locate(&skill) else { return };
    let (after, Range { start, end }) = (splice.apply(&skill), splice.bytes);
    let edited = after.text();
    assert_ne!(edited, text);
    assert!(edited.starts_with(&text[..start]) && edited.ends_with(&text[end..]));
    for block in protected_blocks(text) {
        assert!(end <= block.start || block.end <= start, "it reaches into a protected block");
    }
    let Op::SetDescription { content, .. } = op else {
        assert!(start >= body_start(text));
        if let Ok(old) = Frontmatter::parse(text) {
            assert_eq!(after.frontmatter().map(|new| new.fields), Ok(old.fields));
        }
        return;
    };
    let [mut old, mut new] = [&skill, &after].map(|skill| skill.frontmatter().unwrap());
    assert_eq!(new.string("description").map(str::trim), Some(content.trim()));
    for fields in [&mut old.fields, &mut new.fields] {
        fields.retain(|key, _| key != "description" && key != "when_to_use");
    }
    assert_eq!((old.fields, skill.body()), (new.fields, after.body()));
    assert!(edited.matches("---").count() <= text.matches("---").count());
}

fn check_each_op(text: &str, target: &str, content: &str) {
    let (target, content) = (|| target.to_owned(), || content.to_owned());
    for op in [
        Op::Append { content: content() },
        Op::InsertAfter { target: target(), content: content() },
        Op::Replace { target: target(), content: content() },
        Op::Delete { target: target() },
        Op::SetDescription { content: content(), when_to_use: Some(target()) },
        Op::SetDescription { content: content(), when_to_use: None },
    ] {
        check_edit(text, op);
    }
}

proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn an_edit_changes_only_what_it_may(
        head in "(\u{feff}?---\r?\n((name|description|when_to_use): (a|a: b|'a'|>\n  a|&x a|\\*x)\n|# a\n){0,3}---\n?)?",
        body in "([aé \\-\r\n]|<!-- PROTECTED:[AB]:(START|END) -->){0,12}",
        target in "[aé \\-\n]{0,3}",
        content in "[aé \\-\r\n]{0,5}",
    ) {
        check_each_op(&(head + &body), &target, &content);
    }

    #[test]
    fn any_description_can_be_set(content in "x(\\PC|[-:#\"'\\\\\n\u{85}\u{2028}]){0,30}x") {
        let (text, op) = ("---\ndescription: a\n---\n", Op::SetDescription { content, when_to_use: None });
        assert!(Edit::from(op.clone()).locate(&Skill::from_text("a", text)).is_ok());
        check_edit(text, op);
    }
}
