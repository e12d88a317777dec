use serde_json::{Value, json};

use super::*;

const HEAD: &str = "---\nname: a\ndescription: >\n  Old\n  words\n# kept\nversion:  1\n---\n";

fn edited(text: &str, edit: Value) -> Result<String, Refusal> {
    let skill = Skill::from_text("a", text);
    let edit: Edit = serde_json::from_value(edit).unwrap();
    Ok(edit.locate(&skill)?.apply(&skill).text().into())
}

#[test]
fn each_op_changes_only_its_own_bytes() {
    let cases = [
        ("- a\n", json!({"op": "append", "content": "- b"}), "- a\n- b\n"),
        ("- a", json!({"op": "append", "content": "Text\n"}), "- a\n\nText"),
        (
            "- a b\n- c\n",
            json!({"op": "insert_after", "target": "a", "content": "- x"}),
            "- a b\n- x\n- c\n",
        ),
        ("a b c\n", json!({"op": "replace", "target": "b", "content": "x"}), "a x c\n"),
        ("- a\n- b\n- c\n", json!({"op": "delete", "target": "b"}), "- a\n- c\n"),
        ("- a\n- b\n- c", json!({"op": "delete", "target": "c"}), "- a\n- b"),
        ("a b\n", json!({"op": "delete", "target": " b"}), "a\n"),
        (
            "a\r\nb\r\nc\n",
            json!({"op": "replace", "target": "a\nb", "content": "x\ny"}),
            "x\r\ny\r\nc\n",
        ),
    ];
    for (before, edit, after) in cases {
        assert_eq!(edited(before, edit).as_deref(), Ok(after));
    }
}

#[test]
fn when_to_use_is_set_only_where_the_skill_has_it() {
    let text = "---\nwhen_to_use: |\n  Old\nname:  a # kept\ndescription: Old\n---\n";
    let set = |text, content, when| {
        edited(text, json!({"op": "set_description", "content": content, "when_to_use": when}))
    };
    let both = "---\nwhen_to_use: \"If: x\"\nname:  a # kept\ndescription: \"New\"\n---\n";
    assert_eq!(set(text, "New", "If: x").as_deref(), Ok(both));
    assert_eq!(set(text, "Old", "Now"), Ok(text.replace("|\n  Old", "\"Now\"")));
    assert_eq!(set(text, "New", " "), Ok(text.replace(": Old", ": \"New\"")));
    assert_eq!(set(text, "Old", "Old"), Err(Refusal::NoChange));
    assert!(set(HEAD, "New", "Now").unwrap_err().to_string().contains("no `when_to_use`"));
}

#[test]
fn a_target_must_match_once_in_open_text() {
    let text =
        format!("{HEAD}aaa words\n<!-- PROTECTED:X:START -->\nsafe\n<!-- PROTECTED:X:END -->\n");
    let delete = |target| edited(&text, json!({"op": "delete", "target": target}));
    assert_eq!(delete("absent"), Err(Refusal::TargetMissing));
    assert_eq!(delete("aa"), Err(Refusal::TargetRepeated));
    assert_eq!(delete("Old"), Err(Refusal::Protected));
    assert_eq!(delete("safe"), Err(Refusal::Protected));
    assert_eq!(delete(" "), Err(Refusal::Empty("target")));
    assert_eq!(delete("words"), Ok(text.replace("aaa words", "aaa ")));
}

#[test]
fn pointless_and_misplaced_edits_are_refused() {
    let same = json!({"op": "replace", "target": "a", "content": "a"});
    assert_eq!(edited("a\n", same), Err(Refusal::NoChange));
    let elsewhere = json!({"op": "append", "content": "a", "file": "../b.md"});
    assert_eq!(edited("a\n", elsewhere), Err(Refusal::NoSuchFile("../b.md".into())));
    let append = json!({"op": "append", "content": "a"});
    assert_eq!(edited("<!-- PROTECTED:X:START -->\n", append), Err(Refusal::Protected));
}

#[test]
fn a_description_is_quoted_and_other_keys_keep_their_bytes() {
    let set = |content| edited(HEAD, json!({"op": "set_description", "content": content}));
    let with =
        |value| Ok(format!("---\nname: a\ndescription: {value}\n# kept\nversion:  1\n---\n"));
    assert_eq!(set("Use when: x"), with(r#""Use when: x""#));
    assert_eq!(set("a # b"), with(r#""a # b""#));
    assert_eq!(set("a --- b"), with(r#""a --\u002d b""#));
    assert_eq!(set("a\u{ffff}"), with(r#""a\uffff""#));
    assert_eq!(set("Old words"), Err(Refusal::NoChange));
    assert_eq!(set(""), Err(Refusal::Empty("content")));
}

#[test]
fn a_description_in_a_protected_block_stays() {
    let text =
        "---\n# <!-- PROTECTED:A:START -->\ndescription: a\n# <!-- PROTECTED:A:END -->\n---\n";
    let set = json!({"op": "set_description", "content": "b"});
    assert_eq!(edited(text, set), Err(Refusal::Protected));
}

#[test]
fn a_block_may_start_on_the_line_where_another_ends() {
    let [a, b] = ["A", "B"]
        .map(|name| format!("<!-- PROTECTED:{name}:START -->x<!-- PROTECTED:{name}:END -->"));
    let delete = json!({"op": "delete", "target": "x"});
    assert_eq!(edited(&format!("{a}{b} x"), delete), Ok(format!("{a}{b} ")));
}
