//! Takes the draft to the gate, and records what comes of it.

use std::collections::BTreeSet;

use skillwhet_core::{
    Digest, Skill,
    stats::fewest_tasks,
    text::{count, one_line},
};
use skillwhet_runner::{Pairing, Sides, Stop};

use crate::{
    Comparison, TooFewTasks, Training,
    comparison::Draws,
    gate,
    history::{
        Closing, EditId, Event, Finish, Gate, History, Nomination, Reason, Ruling, Standing, Terms,
        Verdict,
    },
    screen::Screen,
};

impl Training {
    /// Checkpoints grow further apart, since each costs calls and part of the error budget, and
    /// later gains are smaller. None comes so late that the last gate would have little to judge.
    pub(crate) fn checkpoint_is_due(&self, history: &History) -> bool {
        let wait =
            self.settings.gate.checkpoint_after.saturating_mul(1 << history.gates.len().min(32));
        let has_room = || {
            let left = self.left(history);
            let budget = self.budget(history, left);
            budget.for_editing(left) as u64 >= wait / 2 + budget.gate as u64
        };
        history.spend.calls() - history.calls_at_last_candidate >= wait
            && has_room()
            && (0..history.edits.len()).any(|edit| history.standing(edit) == Standing::Kept)
    }

    /// Puts the best draft forward. With a reason, it is the run's last candidate.
    pub(crate) fn nominate(
        &self,
        history: &mut History,
        screen: &Screen,
        closing: Option<Reason>,
    ) -> Result<(), Stop> {
        let (edits, mut events) = screen.candidate(history, closing.is_some());
        let skill = history.with_edits(&edits);
        self.runner.journal().record_tree(skill.files())?;
        events.push(Event::Nominated(Nomination {
            edits,
            skill: skill.digest(),
            terms: self.terms(history, skill.digest(), closing.is_some()),
            closing: closing.map(|reason| Closing {
                reason,
                caps: self.runner.caps(),
                editor: self.proposer.identity(),
            }),
        }));
        self.record(history, events, |_| Vec::new())
    }

    /// The terms of a gate for this candidate, if one could tell anything new.
    fn terms(&self, history: &History, candidate: Digest, last: bool) -> Option<Terms> {
        let left = self.left(history);
        let budget = self.budget(history, left);
        let stake = gate::stake(gate::risk_left(history, &self.settings), last);
        let tasks = TooFewTasks::check(&self.suite, stake).ok()?;
        let allowed = if last { left.saturating_sub(budget.test) } else { budget.gate };
        let most = allowed.min(2 * tasks * self.settings.gate.repeats as usize);

        let incumbent =
            history.last_accepted().map_or(history.seed.digest(), |gate| gate.skills.after);
        let asked_before = history.gates.last().is_some_and(|gate| {
            let much_more_now =
                most >= 2 * gate.ruling.val.rollouts.scored || stake >= 2.0 * gate.ruling.stake;
            gate.skills.after == candidate && !much_more_now
        });
        let worthwhile = candidate != incumbent && !asked_before && most >= 2 * fewest_tasks(stake);
        (worthwhile && !self.settings.draft_only).then_some(Terms { stake, rollouts: allowed })
    }

    /// Gates the candidate that is waiting, if there is one.
    pub(crate) async fn try_candidate(&self, history: &mut History) -> Result<(), Stop> {
        let Some(Nomination { edits, skill, terms: Some(terms), .. }) = history.nomination.clone()
        else {
            return Ok(());
        };
        let journal = self.runner.journal();
        let skills =
            Sides { before: history.incumbent(journal)?, after: history.skill(journal, skill)? };
        let ruling = self.gate(history, &skills, terms).await?;
        let message = commit_message(history, &edits, &ruling);
        let gate = Gate {
            number: history.gates.len() + 1,
            after_step: history.steps.len(),
            skills: skills.map(Skill::digest),
            edits,
            commit: self.checkpoints.commit(&skills.after, history.tip.as_deref(), &message)?,
            ruling,
        };
        self.record(history, vec![Event::Gated(gate)], |_| Vec::new())?;
        self.advance(history)
    }

    /// The branch follows the journal, so a kill between the two is mended on resume.
    pub(crate) fn advance(&self, history: &History) -> Result<(), Stop> {
        Ok(history.tip.as_deref().map_or(Ok(()), |commit| self.checkpoints.advance(commit))?)
    }

    pub(crate) async fn finish(&self, history: &mut History, reason: Reason) -> Result<(), Stop> {
        let journal = self.runner.journal();
        let (best, draft) = (history.incumbent(journal)?, history.draft(journal)?);
        let against_seed =
            |after: &Skill| Sides { before: history.seed.clone(), after: after.clone() };
        // Keyed to the best skill, so that an extension which accepts nothing buys no second test.
        let turn = history.last_accepted().map_or(0, |gate| gate.number);
        let bought = history.test.as_ref().map_or(0, |test| test.by_task.len());
        let is_wanted =
            !self.settings.draft_only && (reason != Reason::Budget || !history.steps.is_empty());
        let left = if is_wanted { self.left(history) } else { 0 };
        // The seed skill's rollouts serve both tests.
        let tests_draft = draft != best && history.last_accepted().is_none();
        let tasks =
            if tests_draft { bought.min(left).max((bought + left) / 2) } else { bought + left / 2 };
        let test = self.test(&against_seed(&best), tasks, turn).await?.or(history.test.clone());
        let draft_test =
            self.test(&against_seed(&draft), if tests_draft { tasks } else { 0 }, turn).await?;

        let last = history.gates.last().map(|gate| &gate.ruling);
        let val_differs =
            last.is_some_and(|ruling| ruling.unfamiliar_failures * 4 >= ruling.val.tasks.max(1));
        let reason =
            if reason == Reason::NothingLeft && val_differs { Reason::ValDiffers } else { reason };
        self.record(history, vec![Event::Finished(Finish { reason, test, draft_test })], |_| {
            Vec::new()
        })
    }

    /// Compares two skills on at most this many tasks of the test split, which has selected nothing.
    async fn test(
        &self,
        skills: &Sides<Skill>,
        tasks: usize,
        turn: usize,
    ) -> Result<Option<Comparison>, Stop> {
        let draws =
            Draws::new(self.suite.test.iter().map(|task| &**task), self.runner.seed(), turn);
        let pairing = match self.runner.pair(skills, draws.get(0..draws.units().min(tasks))).await {
            Ok(pairs) if !pairs.is_empty() => Pairing(pairs),
            Ok(_) | Err(Stop::Spent(_)) => return Ok(None),
            Err(stop) => return Err(stop),
        };
        let tally = pairing.tally();
        if tally.is_enough() {
            Ok(Some(self.scale().compare(&pairing)))
        } else {
            Err(tally.blocked())
        }
    }
}

fn commit_message(history: &History, edits: &BTreeSet<EditId>, ruling: &Ruling) -> String {
    let accepted = history.accepted_edits();
    let added = edits.difference(&accepted).map(|id| &history.edits[*id]).map(|edit| {
        let evidence = edit.screening.as_ref().map(|screening| format!("\n  {screening}"));
        format!("- {}{}", edit.summary, evidence.unwrap_or_default())
    });
    let undone =
        accepted.difference(edits).map(|id| format!("- undo: {}", history.edits[*id].summary));
    let lines: Vec<String> = added.chain(undone).collect();
    format!(
        "{} {} with {}\n\n{}\n\nVal: {}.\nVerdict: {}; {}.\n",
        if ruling.verdict == Verdict::Accepted { "Improve" } else { "Try to improve" },
        one_line(history.seed.folder_name(), 64),
        count(lines.len(), "edit"),
        lines.join("\n"),
        ruling.val,
        ruling.verdict,
        one_line(&ruling.reason, 200)
    )
}
