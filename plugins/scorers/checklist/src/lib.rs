//! `checklist`: every required string is in the answer, and no forbidden one.

use serde::Deserialize;
use skillwhet_scorer_common::{Strings, plain};
use skillwhet_sdk::{Check, Result, Rollout, Score, Scorer, Task, export_scorer};

export_scorer!(Checklist);

/// The sandbox's limit on a score, which would otherwise be met after the rollout was paid for.
const MAX_CHECKS: usize = 10_000;

#[derive(Deserialize)]
struct Checklist {
    #[serde(default, deserialize_with = "Strings::plain")]
    required: Strings,
    #[serde(default, deserialize_with = "Strings::plain")]
    forbidden: Strings,
}

impl Scorer for Checklist {
    fn validate(task: &Task) -> Result<()> {
        Ok(task.scoring::<Self>()?.check_passable()?)
    }

    fn score(task: &Task, rollout: &Rollout) -> Result<Score> {
        Ok(task.scoring::<Self>()?.grade(&rollout.answer()))
    }
}

impl Checklist {
    fn check_passable(&self) -> Result<(), String> {
        if self.required.0.is_empty() && self.forbidden.0.is_empty() {
            return Err("there is nothing to check; add text to `required` or `forbidden`".into());
        }
        if self.required.0.len() + self.forbidden.0.len() > MAX_CHECKS {
            return Err(format!(
                "there are over {MAX_CHECKS} strings, which is the limit; list fewer"
            ));
        }
        self.required.check_against(&self.forbidden)
    }

    fn grade(&self, answer: &str) -> Score {
        let answer = &plain(answer);
        let includes = self.required.0.iter().map(|text| {
            let feedback = format!("The answer must include \"{text}\".");
            Check::new(format!("includes \"{text}\""), answer.contains(text), feedback)
        });
        let omits = self.forbidden.0.iter().map(|text| {
            let feedback = format!("The answer must not include \"{text}\".");
            Check::new(format!("omits \"{text}\""), !answer.contains(text), feedback)
        });
        Score::of_answer(answer, includes.chain(omits))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn checklist(json: &str) -> Result<Checklist, String> {
        let checklist: Checklist = skillwhet_sdk::parse_scoring(json)?;
        checklist.check_passable().map(|()| checklist)
    }

    #[test]
    fn each_string_is_one_case_sensitive_check() {
        let list = checklist(r#"{"required": ["Hi", 42, "Hi", "a\"b"], "forbidden": "sorry"}"#);
        let list = list.unwrap();
        let score = list.grade("hi, sorry: 42 a\"b");
        assert_eq!((score.hard, score.soft), (false, 0.5));
        assert_eq!(
            score.checks,
            [
                Check::new("includes \"Hi\"", false, "The answer must include \"Hi\"."),
                Check::new("includes \"42\"", true, ""),
                Check::new("includes \"a\"b\"", true, ""),
                Check::new("omits \"sorry\"", false, "The answer must not include \"sorry\"."),
            ]
        );
        assert!(list.grade("Hi, Sorry: 42 a\"b").hard);
    }

    #[test]
    fn accents_and_spaces_match_however_they_are_encoded() {
        let spellings = ["café 10 €", "cafe\u{301}\u{a0}10\u{202f}€"];
        for (text, answer) in spellings.iter().flat_map(|text| spellings.map(|it| (text, it))) {
            let required = checklist(&format!(r#"{{"required": ["{text}", "{answer}"]}}"#));
            let wanted = [Check::new("includes \"café 10 €\"", true, "")];
            assert_eq!(required.unwrap().grade(answer).checks, wanted);
            let forbidden = checklist(&format!(r#"{{"forbidden": "{text}"}}"#));
            assert!(!forbidden.unwrap().grade(answer).hard);
        }
    }

    #[test]
    fn a_blank_answer_fails_a_list_that_only_forbids() {
        let score = checklist(r#"{"forbidden": ["sorry"]}"#).unwrap().grade(" \n");
        assert_eq!((score.hard, score.soft), (false, 0.0));
    }

    #[test]
    fn refuses_a_list_that_cannot_tell_answers_apart() {
        for (json, remedy) in [
            ("{}", "add text"),
            (r#"{"required": [], "forbidden": null}"#, "add text"),
            (r#"{"required": [""]}"#, "remove it"),
            (r#"{"required": [["a"]]}"#, "write a list"),
            (r#"{"required": "a", "forbiden": "b"}"#, "did you mean `forbidden`?"),
            (r#"{"required": "unsafe", "forbidden": "safe"}"#, "no answer can pass"),
        ] {
            let problem = checklist(json).err().unwrap();
            assert!(problem.contains(remedy), "{json}: {problem}");
        }
    }
}
