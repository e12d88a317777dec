use std::fmt;

use serde::Serialize;
use skillwhet_core::{
    Score,
    plugin::{Finding, Objection, Severity},
    text::{count, one_line},
};

#[derive(Serialize)]
pub struct Report {
    pub passed: usize,
    pub failed: usize,
    cases: Vec<CaseResult>,
}

#[derive(Serialize)]
pub struct CaseResult {
    name: String,
    passed: bool,
    #[serde(flatten)]
    outcome: PluginOutput,
    /// What the case expected and did not get.
    expected: Vec<String>,
    log: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
pub enum PluginOutput {
    Score(Score),
    Findings(Vec<Finding>),
    Objections(Vec<Raised>),
    Error(String),
}

#[derive(Serialize)]
pub struct Raised {
    rule: String,
    message: String,
}

impl Report {
    pub(super) fn new(cases: Vec<CaseResult>) -> Self {
        let passed = cases.iter().filter(|case| case.passed).count();
        Self { passed, failed: cases.len() - passed, cases }
    }
}

impl CaseResult {
    pub fn new(
        name: String,
        expected: Vec<String>,
        outcome: PluginOutput,
        log: Vec<String>,
    ) -> Self {
        Self { name, passed: expected.is_empty(), outcome, expected, log }
    }
}

impl PluginOutput {
    pub fn objections(objections: Vec<Objection>) -> Self {
        let raised = |Objection { rule, message }| Raised { rule, message };
        Self::Objections(objections.into_iter().map(raised).collect())
    }

    /// The name and message of each failed check, finding or objection.
    pub fn failures(&self) -> Vec<(&str, String)> {
        let placed = |Finding { file, line, severity, message, .. }: &Finding| {
            let line = line.map(|line| format!(":{line}")).unwrap_or_default();
            let severity = if *severity == Severity::Error { "error" } else { "warning" };
            format!("{file}{line}: {severity}: {message}")
        };
        match self {
            Self::Score(score) => {
                score.failed_checks().map(|it| (&*it.name, it.feedback.clone())).collect()
            }
            Self::Findings(all) => all.iter().map(|it| (&*it.rule, placed(it))).collect(),
            Self::Objections(all) => all.iter().map(|it| (&*it.rule, it.message.clone())).collect(),
            Self::Error(_) => Vec::new(),
        }
    }
}

impl fmt::Display for CaseResult {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut details =
            Vec::from_iter(self.expected.iter().map(|what| format!("expected {what}")));
        let summary = match &self.outcome {
            PluginOutput::Score(score) => {
                format!("hard {}, soft {:.3}", score.hard, score.soft.get())
            }
            PluginOutput::Findings(findings) => count(findings.len(), "finding"),
            PluginOutput::Objections(objections) => count(objections.len(), "objection"),
            PluginOutput::Error(error) => {
                details.push(error.clone());
                "error".into()
            }
        };
        details.extend(self.outcome.failures().iter().map(|(name, why)| format!("[{name}] {why}")));
        details.extend(self.log.iter().map(|line| format!("log: {line}")));
        let verdict = if self.passed { "ok" } else { "FAIL" };
        writeln!(f, "{verdict:4}  {}: {summary}", one_line(&self.name, 100))?;
        details
            .iter()
            .flat_map(|detail| detail.lines())
            .try_for_each(|line| writeln!(f, "        {line}"))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.cases.iter().try_for_each(|case| case.fmt(f))?;
        write!(f, "{} passed, {} failed", self.passed, self.failed)
    }
}
