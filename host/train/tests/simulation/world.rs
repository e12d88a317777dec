//! A target, a scorer and an editor whose true score is known exactly.
//!
//! Tasks need house conventions, which the target keeps reliably only under a working rule.
//! The editor writes rules for the failures that it is shown, and only some of them work.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, Mutex},
};

use async_trait::async_trait;
use serde_json::{Value, json};
use skillwhet_core::{
    Check, Digest, Progress, Rollout, Score, Scoring, Skill, Split, Suite, Task,
    model::{CallError, Model, Reply, Request},
    plugin::{PluginFault, Scorer, ScorerGrants},
};

/// How often a rule with side effects spoils a task that it touches.
const SPOILS: f64 = 0.8;

/// What the scorer calls its checks.
#[derive(Clone, Copy, PartialEq)]
pub enum Naming {
    Shared,
    /// No two tasks have a name in common.
    Own,
    /// There is one check, for the whole task.
    Whole,
}

#[derive(Clone, Copy)]
pub struct Family {
    pub train: usize,
    pub val: usize,
    pub conventions: usize,
    /// How often the part of a task that no rule can help with goes right.
    pub ceiling: f64,
    /// How often a convention is kept without a rule.
    pub unaided: f64,
    /// What each rule in the skill takes from the keeping of every rule.
    pub clutter: f64,
    pub naming: Naming,
    /// The odds that a new rule is sound, empty, too broad, only harmful, or fitted to one task.
    pub rules: [f64; 5],
    /// The chance that the editor deletes a rule that it has seen do harm.
    pub deletes: f64,
    /// The shares of luck that are fixed by the task, and by the task and the skill together.
    pub luck: [f64; 2],
    /// After this many rules that can help, the editor writes only empty ones.
    pub helpful_rules: usize,
}

impl Family {
    pub const USUAL: Family = Family {
        train: 24,
        val: 16,
        conventions: 8,
        ceiling: 0.88,
        unaided: 0.25,
        clutter: 0.004,
        naming: Naming::Shared,
        rules: [0.4, 0.2, 0.15, 0.05, 0.2],
        deletes: 0.4,
        luck: [0.4, 0.3],
        helpful_rules: usize::MAX,
    };
    /// No rule changes any task's expected score.
    pub const BARREN: Family =
        Family { unaided: 0.65, clutter: 0.0, helpful_rules: 0, ..Family::USUAL };
}

#[derive(Clone)]
struct Rule {
    convention: Option<usize>,
    works: bool,
    only_on: Option<String>,
    touches: f64,
}

pub struct World {
    family: Family,
    seed: u64,
    /// How many tasks need each convention; about two a task, with a long tail.
    shares: Vec<f64>,
    rules: Mutex<Vec<Rule>>,
    pub requests: Mutex<Vec<String>>,
}

fn line(rule: usize) -> String {
    format!("- Keep rule {rule}.")
}

fn rules_in(skill: &str) -> Vec<usize> {
    skill
        .lines()
        .filter_map(|line| line.strip_prefix("- Keep rule ")?.strip_suffix('.')?.parse().ok())
        .collect()
}

impl World {
    pub fn new(family: Family, seed: u64) -> Arc<Self> {
        let weights: Vec<f64> =
            (0..family.conventions).map(|rank| (rank as f64 + 2.0).powf(-0.8)).collect();
        let shares = weights
            .iter()
            .map(|weight| (2.0 * weight / weights.iter().sum::<f64>()).min(0.9))
            .collect();
        Arc::new(Self { family, seed, shares, rules: Mutex::default(), requests: Mutex::default() })
    }

    pub fn skill() -> Skill {
        Skill::from_text(
            "house",
            "---\nname: house\ndescription: Use when on duty.\n---\n\n- Be brief.\n",
        )
    }

    pub fn tasks(&self) -> Vec<Task> {
        let sizes = [(Split::Train, self.family.train), (Split::Val, self.family.val)];
        let task = |split: Split, number| {
            let id = format!("{split}{number}");
            Task::new(split, &id, &format!("Handle case {id}"), Scoring::All(Vec::new()))
        };
        sizes
            .into_iter()
            .flat_map(|(split, size)| (0..size).map(move |number| task(split, number)))
            .collect()
    }

    pub fn suite(&self) -> Suite {
        Suite::new(self.tasks())
    }

    fn random(&self, key: impl std::hash::Hash) -> f64 {
        use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
        BuildHasherDefault::<DefaultHasher>::default().hash_one((self.seed, key)) as f64
            / u64::MAX as f64
    }

    fn keeps(&self, skill: &[usize], convention: usize, task: &str) -> f64 {
        let rules = self.rules.lock().unwrap();
        let helps = |rule: &Rule| {
            rule.works
                && rule.convention == Some(convention)
                && rule.only_on.as_ref().is_none_or(|only| only == task)
        };
        let aided = (0.98 - self.family.clutter * skill.len() as f64).max(0.6);
        if skill.iter().any(|rule| helps(&rules[*rule])) { aided } else { self.family.unaided }
    }

    fn truth_of(&self, skill: &[usize]) -> f64 {
        let kept = self
            .shares
            .iter()
            .enumerate()
            .map(|(c, share)| 1.0 - share * (1.0 - self.keeps(skill, c, "")));
        let kept: f64 = kept.product();
        let rules = self.rules.lock().unwrap();
        self.family.ceiling
            * kept
            * skill.iter().map(|rule| 1.0 - SPOILS * rules[*rule].touches).product::<f64>()
    }

    /// The share of unseen tasks that a skill solves.
    pub fn truth(&self, skill: &Skill) -> f64 {
        self.truth_of(&rules_in(skill.text()))
    }

    /// The rules that could go without loss.
    pub fn junk(&self, skill: &Skill) -> usize {
        let all = rules_in(skill.text());
        let lean = all.iter().fold(all.clone(), |rules, rule| {
            let without: Vec<usize> = rules.iter().copied().filter(|other| other != rule).collect();
            if self.truth_of(&without) >= self.truth_of(&rules) { without } else { rules }
        });
        all.len() - lean.len()
    }

    /// Whether `after` raises the expected score of any unseen task.
    pub fn helps(&self, before: &Skill, after: &Skill) -> bool {
        self.truth(after) > self.truth(before) + 1e-9
    }

    /// The seed skill with a sound rule for each of `conventions`, and then `idle` empty ones.
    pub fn skill_with(&self, conventions: &[usize], idle: usize) -> Skill {
        let mut rules = self.rules.lock().unwrap();
        let mut text = Self::skill().text().to_owned();
        for convention in conventions.iter().copied().map(Some).chain(vec![None; idle]) {
            text += &(line(rules.len()) + "\n");
            rules.push(Rule { convention, works: true, only_on: None, touches: 0.0 });
        }
        Skill::from_text("house", &text)
    }

    fn write_rule(&self, cause: &str, tasks: &[String]) -> String {
        let mut rules = self.rules.lock().unwrap();
        let mut odds = self.family.rules;
        odds[4] /= tasks.len() as f64;
        let roll = self.random(("kind", rules.len())) * odds.iter().sum::<f64>();
        let kind = (0..4).find(|kind| roll < odds[..=*kind].iter().sum()).unwrap_or(4);
        let kind = if rules.iter().filter(|rule| rule.works).count() < self.family.helpful_rules {
            kind
        } else {
            1
        };
        let touches = if matches!(kind, 2 | 3) {
            0.05 + 0.25 * self.random(("touches", rules.len()))
        } else {
            0.0
        };
        rules.push(Rule {
            convention: cause.strip_prefix("convention ").map(|number| number.parse().unwrap()),
            works: matches!(kind, 0 | 2 | 4),
            only_on: (kind == 4).then(|| tasks[0].clone()),
            touches,
        });
        line(rules.len() - 1)
    }
}

/// A reply has a line for each part of the task: `part: ok`, or `part: failed task rule`, where
/// the rule is the one that is to blame or that should have helped.
#[async_trait]
impl Model for World {
    fn identity(&self) -> Digest {
        Digest::of("world")
    }

    async fn roll_out(
        &self,
        skill: &Skill,
        task: &Task,
        seed: u64,
        _: &Progress,
    ) -> Result<Rollout, CallError> {
        let (skill, id) = (rules_in(skill.text()), &task.id);
        let luck = |part: &str| match self.random(("source", id, part)) {
            source if source < self.family.luck[0] => self.random((id, part)),
            source if source < self.family.luck[0] + self.family.luck[1] => {
                self.random((id, part, &skill))
            }
            _ => self.random((id, part, &skill, seed)),
        };
        let report = |part: &str, ok: bool, rule: Option<&usize>| match ok {
            true => format!("{part}: ok\n"),
            false => format!("{part}: failed {id} {}\n", rule.map_or("-".into(), usize::to_string)),
        };
        let rules = self.rules.lock().unwrap().clone();
        let mut answer = report("work", luck("work") < self.family.ceiling, None);
        for convention in
            (0..self.shares.len()).filter(|c| self.random(("needs", id, c)) < self.shares[*c])
        {
            let part = format!("convention {convention}");
            let rule = skill.iter().rfind(|rule| rules[**rule].convention == Some(convention));
            answer += &report(&part, luck(&part) < self.keeps(&skill, convention, id), rule);
        }
        let spoils = |rule: &&usize| {
            self.random(("touch", id, rule)) < rules[**rule].touches && luck(&line(**rule)) < SPOILS
        };
        let culprits: String =
            skill.iter().filter(spoils).map(|rule| report("tidy", false, Some(rule))).collect();
        answer += &if culprits.is_empty() { report("tidy", true, None) } else { culprits };
        Ok(Rollout { answer, ..Rollout::default() })
    }

    async fn chat(&self, request: &Request, _: &Progress) -> Result<Reply, CallError> {
        self.requests.lock().unwrap().push(request.user.clone());
        let mut causes: BTreeMap<String, (Vec<String>, Option<usize>)> = BTreeMap::new();
        for (part, rest) in request.user.lines().filter_map(|line| line.split_once(": failed ")) {
            let (task, rule) = rest.split_once(' ').unwrap();
            let cause = causes
                .entry(if part == "tidy" { format!("tidy {rule}") } else { part.into() })
                .or_default();
            cause.0.push(task.into());
            cause.1 = rule.parse().ok().or(cause.1);
        }
        let mut causes: Vec<_> = causes.into_iter().collect();
        causes.sort_by_key(|(cause, (tasks, _))| (std::cmp::Reverse(tasks.len()), cause.clone()));
        let mut touched = BTreeSet::new();
        let edit =
            |(cause, (tasks, old)): (String, (Vec<String>, Option<usize>))| -> Option<Value> {
                let roll = self.random((request.seed, &cause));
                match old {
                    Some(old) if touched.contains(&old) => None,
                    Some(old) if cause.starts_with("tidy") => (roll < self.family.deletes
                        && touched.insert(old))
                    .then(|| json!({"op": "delete", "target": line(old), "fixes": tasks})),
                    Some(old) if roll < 0.5 && touched.insert(old) => Some(
                        json!({"op": "replace", "target": line(old), "content": self.write_rule(&cause, &tasks), "fixes": tasks}),
                    ),
                    _ => Some(
                        json!({"op": "append", "content": self.write_rule(&cause, &tasks), "fixes": tasks}),
                    ),
                }
            };
        let edits: Vec<Value> = causes.into_iter().filter_map(edit).take(4).collect();
        Ok(Reply {
            text: json!({"edits": edits, "notes": "noted"}).to_string(),
            ..Reply::default()
        })
    }
}

#[async_trait]
impl Scorer for World {
    fn identity(&self, _: &Task) -> Digest {
        Digest::of("world")
    }

    async fn score(
        &self,
        task: &Arc<Task>,
        rollout: &Arc<Rollout>,
        _: Arc<dyn ScorerGrants>,
    ) -> Result<Score, PluginFault> {
        let mut parts: BTreeMap<_, _> =
            rollout.answer.lines().filter_map(|line| line.split_once(": ")).collect();
        let hard = parts.values().all(|result| *result == "ok");
        if self.family.naming == Naming::Whole {
            parts = [("whole", if hard { "ok" } else { "failed" })].into();
        }
        let check = |(name, result): (&str, &str)| Check {
            name: if self.family.naming == Naming::Own {
                format!("{name} of {}", task.id)
            } else {
                name.into()
            },
            passed: result == "ok",
            feedback: String::new(),
        };
        let checks: Vec<Check> = parts.into_iter().map(check).collect();
        let soft = checks.iter().filter(|check| check.passed).count() as f64 / checks.len() as f64;
        Ok(Score { hard, soft: soft.try_into().unwrap(), checks })
    }
}
