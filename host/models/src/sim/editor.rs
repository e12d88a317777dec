//! Guessing rules from receipts.

use std::{cmp::Reverse, collections::BTreeSet};

use skillwhet_core::edit::{Edit, Op};

use super::{
    request::{EditorRequest, ParsedReceipt, Requirement},
    rule::Rule,
    trigger,
    words::{mentions, stems},
};

const MAX_EDITS: usize = 4;

pub fn propose(shown: &EditorRequest) -> Vec<Edit> {
    let rules: Vec<Rule> = Rule::all_in(shown.skill).collect();
    let mut needs = Vec::new();
    for need in shown.receipts.iter().flat_map(|receipt| &receipt.needs) {
        if !needs.contains(need) {
            needs.push(*need);
        }
    }
    let mut lessons: Vec<_> =
        needs.into_iter().map(|need| FailedCheck::new(need, &shown.receipts, &rules)).collect();
    lessons.sort_by_key(|lesson| Reverse(lesson.failing.len()));

    let mut edits = Vec::from_iter(trigger::propose(shown));
    for lesson in lessons {
        let is_new = |edit: &Edit| {
            !shown.rejected.contains(&edit.to_string())
                && edits.iter().all(|earlier| earlier.op != edit.op)
        };
        let edit = lesson.guesses(&rules).into_iter().find(is_new);
        edits.extend(edit);
    }
    edits.truncate(MAX_EDITS);
    edits
}

/// One failed check, with the receipts that it divides.
struct FailedCheck<'a> {
    need: Requirement<'a>,
    /// Without those that the skill has a rule for: they are random slips, and teach nothing.
    failing: Vec<&'a ParsedReceipt<'a>>,
    others: Vec<&'a ParsedReceipt<'a>>,
}

impl<'a> FailedCheck<'a> {
    fn new(need: Requirement<'a>, receipts: &'a [ParsedReceipt], rules: &[Rule]) -> Self {
        let (mut failing, others): (Vec<_>, _) =
            receipts.iter().partition(|receipt| receipt.needs.contains(&need));
        failing.retain(|receipt| {
            !rules.iter().any(|rule| serves(rule, need) && rule.applies_to(&receipt.prompt))
        });
        Self { need, failing, others }
    }

    /// Edits that might meet the need, the likeliest first.
    fn guesses(&self, rules: &[Rule]) -> Vec<Edit> {
        let Requirement { omit, text } = self.need;
        let add = |when| {
            let rule = Rule { when, forbids: omit, text };
            self.edit(&rule, Op::Append { content: rule.to_string() })
        };
        // Where a rule orders the unwanted text, a ban would also undo the rules that are right.
        let ban = Rule { when: None, forbids: true, text };
        let orders = rules.iter().filter(|rule| !rule.forbids && ban.forbids_line(rule.text));
        let orders: Vec<_> = orders.collect();
        if omit && !orders.is_empty() {
            let delete = |rule: &Rule| self.edit(rule, Op::Delete { target: rule.to_string() });
            return orders.into_iter().filter_map(delete).collect();
        }

        let words = self.telling_words();
        let mut conditions: Vec<_> = words.iter().map(|(_, word)| Some(*word)).collect();
        let has_conditions = rules.iter().any(|rule| serves(rule, self.need));
        let nothing_shared = words.first().is_none_or(|(n, _)| n * 2 <= self.failing.len());
        if omit || (self.others.is_empty() && !has_conditions && nothing_shared) {
            conditions.insert(0, None);
        } else if self.others.is_empty() && !has_conditions {
            conditions.insert(1, None);
        }
        conditions.into_iter().filter_map(add).collect()
    }

    /// `None` if the rule bears on no failing receipt.
    fn edit(&self, rule: &Rule, op: Op) -> Option<Edit> {
        let affected = self.failing.iter().filter(|receipt| rule.applies_to(&receipt.prompt));
        let fixes: Vec<_> = affected.map(|receipt| receipt.task.to_owned()).collect();
        (!fixes.is_empty()).then_some(Edit { op, file: None, fixes })
    }

    /// Words that failing prompts share and the others lack, with how many share each: the most
    /// shared first, and then the longest.
    fn telling_words(&self) -> Vec<(usize, &'a str)> {
        let stems: BTreeSet<_> =
            self.failing.iter().flat_map(|receipt| stems(&receipt.prompt)).collect();
        let count = |receipts: &[&ParsedReceipt], stem| {
            receipts.iter().filter(|receipt| mentions(&receipt.prompt, stem)).count()
        };
        let mut words: Vec<_> = stems
            .into_iter()
            .filter(|stem| count(&self.others, stem) == 0)
            .map(|stem| (count(&self.failing, stem), stem))
            .filter(|(sharing, _)| *sharing >= self.failing.len().min(2))
            .collect();
        words.sort_by_key(|(sharing, stem)| Reverse((*sharing, stem.len())));
        words
    }
}

fn serves(rule: &Rule, need: Requirement) -> bool {
    rule.forbids == need.omit && rule.text == need.text
}
