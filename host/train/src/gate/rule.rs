//! The test that the gate, `compare` and `ablate` share: a pure function from scores to a conclusion.

use skillwhet_core::stats::{bounded_p_value, mean, permutation_p_value};
use skillwhet_runner::Sides;

/// A pair of scores from 0 to 1; `None` where there is none.
pub type ScoredPair = Sides<Option<f64>>;

/// The pairs of each task, or of each cluster of tasks.
#[derive(Clone, Debug, Default)]
pub struct Scores(pub Vec<Vec<ScoredPair>>);

/// The evidence that the `after` side is the better one.
#[derive(Clone, Debug, PartialEq)]
pub struct Evidence {
    /// The mean gain on each task.
    pub gains: Vec<f64>,
    /// The p-value of the hypothesis that each task's gain was as likely to have been a loss.
    pub across_tasks: f64,
    /// The p-value of the hypothesis that no task's expected score rose, allowing for rare losses.
    pub across_rollouts: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conclusion {
    Proven,
    /// The tasks agree, but their rollouts are too few to rule out a rare large loss.
    NeedsRepeats,
    /// The gain is real, but less than the least that was asked for.
    TooSmall,
    Unproven,
}

/// A score that is missing on one side counts against `after`. A pair with none says nothing.
pub fn least_gain(pair: ScoredPair) -> Option<f64> {
    pair.before.or(pair.after)?;
    Some(pair.after.unwrap_or(0.0) - pair.before.unwrap_or(1.0))
}

impl Scores {
    /// The evidence that the gain is more than `-margin`.
    pub fn evidence(&self, margin: f64) -> Evidence {
        let gain = |pair: &ScoredPair| Some(least_gain(*pair)? + margin);
        let tasks = self.0.iter().map(|pairs| pairs.iter().filter_map(gain).collect::<Vec<_>>());
        let tasks: Vec<Vec<f64>> = tasks.filter(|gains| !gains.is_empty()).collect();
        let gains: Vec<f64> = tasks.iter().map(|gains| mean(gains.iter().copied())).collect();
        Evidence {
            across_tasks: permutation_p_value(&gains),
            across_rollouts: bounded_p_value(&tasks.concat(), 1.0 - margin),
            gains,
        }
    }

    /// The same pairs with their sides exchanged, for evidence of a loss.
    pub fn reversed(&self) -> Self {
        let reverse = |pair: &ScoredPair| Sides { before: pair.after, after: pair.before };
        Self(self.0.iter().map(|pairs| pairs.iter().map(reverse).collect()).collect())
    }

    /// Whether there are repeats, and each gave the same scores as the first try of its task.
    pub fn never_vary(&self) -> bool {
        self.0.iter().any(|pairs| pairs.len() > 1)
            && self.0.iter().all(|pairs| pairs.iter().all(|pair| *pair == pairs[0]))
    }
}

impl Evidence {
    /// Both tests must pass, so the larger of their p-values is the one that counts.
    pub fn p_value(&self) -> f64 {
        self.across_tasks.max(self.across_rollouts)
    }

    pub fn gain(&self) -> f64 {
        mean(self.gains.iter().copied())
    }

    pub fn conclusion(&self, risk: f64, min_gain: f64) -> Conclusion {
        match () {
            _ if self.across_tasks > risk => Conclusion::Unproven,
            _ if self.gain() < min_gain => Conclusion::TooSmall,
            _ if self.across_rollouts > risk => Conclusion::NeedsRepeats,
            _ => Conclusion::Proven,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Conclusion::*, *};

    const NONE: f64 = f64::NAN;

    /// Each entry is so many tasks, each with so many repeats of one pair of scores.
    fn scores(entries: &[(usize, usize, f64, f64)]) -> Scores {
        let tasks = entries.iter().flat_map(|&(tasks, repeats, before, after)| {
            let pair = Sides { before, after }.map(|score| Some(*score).filter(|it| !it.is_nan()));
            vec![vec![pair; repeats]; tasks]
        });
        Scores(tasks.collect())
    }

    #[test]
    fn conclusions() {
        #[rustfmt::skip]
        let table: [(&str, &[_], Conclusion); 12] = [
            ("four clear wins", &[(4, 1, 0.0, 1.0)], Proven),
            ("three wins, however often repeated", &[(3, 50, 0.0, 1.0)], Unproven),
            ("ties neither help nor hurt", &[(4, 1, 0.0, 1.0), (40, 1, 1.0, 1.0)], Proven),
            ("one loss among four wins", &[(4, 1, 0.0, 1.0), (1, 1, 1.0, 0.0)], Unproven),
            ("one loss among seven wins", &[(7, 1, 0.0, 1.0), (1, 1, 1.0, 0.0)], Proven),
            ("small gains could hide a rare loss", &[(8, 1, 0.8, 0.9)], NeedsRepeats),
            ("repeats rule that out", &[(8, 4, 0.8, 0.9)], Proven),
            ("a gain below the minimum", &[(40, 4, 0.8, 0.83)], TooSmall),
            ("no score on either side", &[(4, 1, 0.0, 1.0), (3, 1, NONE, NONE)], Proven),
            ("no score for the candidate", &[(4, 1, 0.0, 1.0), (1, 1, 1.0, NONE)], Unproven),
            ("no score for the incumbent", &[(3, 1, 0.0, 1.0), (9, 1, NONE, 1.0)], Unproven),
            ("nothing at all", &[], Unproven),
        ];
        for (case, entries, conclusion) in table {
            assert_eq!(scores(entries).evidence(0.0).conclusion(0.07, 0.05), conclusion, "{case}");
        }
    }

    #[test]
    fn a_missing_score_is_no_evidence_of_a_loss() {
        let scores = scores(&[(9, 1, NONE, NONE), (9, 1, 1.0, NONE), (9, 1, NONE, 0.0)]);
        assert_eq!(scores.reversed().evidence(0.0).across_tasks, 1.0);
    }

    #[test]
    fn ties_prove_a_margin_only_when_there_are_many() {
        let conclusion =
            |repeats| scores(&[(20, repeats, 1.0, 1.0)]).evidence(0.05).conclusion(0.05, 0.0);
        assert_eq!([conclusion(2), conclusion(3)], [NeedsRepeats, Proven]);
    }
}
