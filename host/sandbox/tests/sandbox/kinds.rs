//! The three kinds of plugin, as their callers see them.

use std::sync::Arc;

use serde_json::{Value, json};
use skillwhet_core::{
    File, Receipt, Score, Scoring, Skill, Suite, Task,
    edit::Op,
    plugin::{
        EditLimits, Finding, Linter, Objection, Proposal, Scorer, Severity, TrainText, Validator,
    },
};
use skillwhet_plugins::{LINT_RULES, SCORERS, VALIDATORS};
use skillwhet_sandbox::{LintRules, PluginLimits, Plugins, Scorers, Validators};

use crate::support::*;

const SKILL: &str = "---\nname: fruit\ndescription: Use when naming fruit.\n---\nName a pear.\n";

fn with_built_ins() -> Plugins {
    let suite = ["banana-lint", "banana-validator", "unruly"];
    let suite = suite.map(|name| (name.into(), File::new(built(name))));
    Plugins::new(&[SCORERS, LINT_RULES, VALIDATORS].concat(), &suite.into()).unwrap()
}

#[tokio::test]
async fn all_weighs_built_in_and_suite_scorers() {
    let exact = scoring(json!({"mode": "exact", "expected": "hel+o"}));
    let act = |act| scoring(json!({"act": act}));
    let inner = Scoring::All(vec![(1.0, act("fail")), (1.0, act("pass"))]);
    let tasks = [inner, act("nan")]
        .map(|other| task_with(Scoring::All(vec![(3.0, exact.clone()), (1.0, other)])));
    let scorers =
        Scorers::load(&sandbox(PluginLimits::default()), &with_built_ins(), &tasks).await.unwrap();
    let (rollout, grants) = (rollout(), Arc::new(FakeGrants::default()));

    let score = scorers.score(&tasks[0], &rollout, grants.clone()).await.unwrap();
    assert_eq!((score.hard, score.soft.get()), (false, 0.875));
    assert_eq!(Vec::from_iter(score.checks.iter().map(|check| check.passed)), [true, false, true]);
    assert_eq!(scorers.score(&tasks[1], &rollout, grants).await.unwrap_err().plugin, "unruly");
}

#[tokio::test]
async fn a_bad_task_is_refused_with_its_place() {
    let scorers = scorers(PluginLimits::default()).await;
    assert_eq!(scorers.validate(&task(json!({"act": "pass"}))).await, Ok(vec![vec![]]));
    assert_eq!(
        scorers.validate(&task(json!({"mode": "unruley"}))).await.unwrap_err().to_string(),
        "train.jsonl:3: task `t1`: there is no mode `unruley`; the modes are all, asker, unruly"
    );
    let second_is_bad = [json!({"act": "pass"}), json!({})].map(|object| (1.0, scoring(object)));
    let error = scorers.validate(&task_with(Scoring::All(second_is_bad.into()))).await.unwrap_err();
    assert_has(&error.problem, "mode `unruly`: `act` is missing");
}

#[tokio::test]
async fn identity_follows_the_bytes_that_a_task_uses() {
    let tasks = [task(json!({"mode": "a"})), task(json!({"mode": "b"}))];
    let identities = async |b| {
        let plugins = plugins([("a", built("asker")), ("b", built(b))]).unwrap();
        let scorers =
            Scorers::load(&sandbox(PluginLimits::default()), &plugins, &tasks).await.unwrap();
        tasks.each_ref().map(|task| scorers.identity(task))
    };
    let (before, after) = (identities("asker").await, identities("unruly").await);
    assert_eq!(before[0], after[0]);
    assert_ne!(before[1], after[1]);
}

#[tokio::test]
async fn a_suites_lint_rule_runs_beside_the_built_in_ones() {
    let rules =
        LintRules::load(&sandbox(PluginLimits::default()), &with_built_ins()).await.unwrap();
    assert_eq!(rules.lint(&Skill::from_text("fruit", SKILL)).await.unwrap(), []);

    let bad = Skill::from_text("fruit", &format!("{SKILL}Name a banana.\n"));
    let finding = Finding {
        rule: "no-banana".into(),
        severity: Severity::Error,
        file: "SKILL.md".into(),
        line: Some(6),
        message: "Remove the banana.".into(),
    };
    assert_eq!(rules.lint(&bad).await.unwrap(), [finding]);
}

fn appending(content: &str) -> Proposal {
    let skill = Skill::from_text("fruit", SKILL);
    Proposal {
        edit: Op::Append { content: content.into() }.into(),
        file: "SKILL.md".into(),
        applied_before: 0,
        after: skill.with_text("SKILL.md", &format!("{SKILL}{content}\n")),
        seed: skill.clone(),
        draft: skill.clone(),
        before: skill,
        receipts: Arc::default(),
        train: Arc::default(),
        limits: EditLimits { max_edits: 2, max_step_growth: 50, max_growth: 100 },
    }
}

#[tokio::test]
async fn a_suites_validator_runs_beside_the_built_in_ones() {
    let validators =
        Validators::load(&sandbox(PluginLimits::default()), &with_built_ins()).await.unwrap();
    let review = async |content| validators.review(&Arc::new(appending(content))).await.unwrap();
    assert_eq!(review("Name a plum.").await, []);
    let (rule, message) = ("no-banana".into(), "Keep bananas out of SKILL.md.".into());
    assert_eq!(review("Name a banana.").await, [Objection { rule, message }]);
}

#[tokio::test]
async fn a_validator_is_handed_the_whole_proposal() {
    let train = Suite::new([Task::clone(&task(json!({})))]).train;
    let receipt = Receipt {
        prompt: String::new(),
        task: train[0].clone(),
        reply: "bye".into(),
        skill_loaded: None,
        failed_checks: Score::failure("greets", "No greeting.").checks,
    };
    let skill = |text| Skill::from_text("fruit", text);
    let proposal = Proposal {
        edit: Op::Replace { target: "old".into(), content: "new".into() }.into(),
        applied_before: 1,
        seed: skill("seed"),
        draft: skill("draft"),
        before: skill("before"),
        after: skill("---\r\nname: fruit\r\ndescription: Use when: x\r\n---\r\nnew"),
        receipts: [receipt].into(),
        train: Arc::new(TrainText::new(&train)),
        ..appending("")
    };
    let plugins = plugins([("echo", built("echo-validator"))]).unwrap();
    let validators = Validators::load(&sandbox(PluginLimits::default()), &plugins).await.unwrap();
    let objections = validators.review(&Arc::new(proposal)).await.unwrap();
    assert_eq!(
        objections[0].message.parse::<Value>().unwrap(),
        json!({
            "edit": ["Replace", "old", "new"],
            "applied_before": 1,
            "earlier": ["seed", "draft", "before"],
            "after": ["fruit", "SKILL.md", ["SKILL.md"]],
            "frontmatter": {"name": "fruit", "description": "Use when: x"},
            "lines": [3, 5],
            "keys_needing_quotes": ["description"],
            "receipts": [["t1", "Say hello.", "t1", "bye", [["greets", "No greeting."]]]],
            "tasks_with": [1, 0],
            "limits": [2, 50, 100],
        })
    );
}

/// These files are as release 0.1.0 built them, and are never built again.
#[tokio::test]
async fn plugins_built_for_the_first_version_of_the_interface_run_unchanged() {
    let names = ["unruly", "banana-lint", "banana-validator"];
    let old = plugins(names.map(|name| (name, built(&format!("{name}-1.0.0"))))).unwrap();
    assert_eq!(names.map(|name| old.named(name).unwrap().version()), ["1.0.0"; 3]);
    let sandbox = sandbox(PluginLimits::default());

    let inspect = json!({"act": "inspect"});
    let task = task(inspect.clone());
    let old_scorers = Scorers::load(&sandbox, &old, [&task]).await.unwrap();
    assert_eq!(old_scorers.validate(&task).await, Ok(vec![vec![]]));
    assert_eq!(
        feedback(&old_scorers, inspect.clone()).await,
        feedback(&scorers(PluginLimits::default()).await, inspect).await
    );

    let rules = LintRules::load(&sandbox, &old).await.unwrap();
    let findings = rules.lint(&Skill::from_text("fruit", "Name a banana.")).await.unwrap();
    assert_eq!(findings[0].rule, "no-banana");
    let validators = Validators::load(&sandbox, &old).await.unwrap();
    assert_eq!(validators.review(&Arc::new(appending("A banana."))).await.unwrap().len(), 1);
}
