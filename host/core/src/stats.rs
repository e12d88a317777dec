//! Statistics over tasks. Unless a function says otherwise, each value passed in stands for one
//! task, or one cluster of them.

use serde::{Deserialize, Serialize};
use statrs::{
    distribution::{ContinuousCDF, Normal, StudentsT},
    statistics::Statistics,
};

/// The mean, which is 0 if there are no values.
pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, n) = values.into_iter().fold((0.0, 0u32), |(sum, n), value| (sum + value, n + 1));
    sum / f64::from(n.max(1))
}

pub fn mean_if_any(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut values = values.into_iter().peekable();
    values.peek().is_some().then(|| mean(values))
}

/// The sample standard deviation, if there are at least two values.
pub fn standard_deviation(values: &[f64]) -> Option<f64> {
    (values.len() > 1).then(|| values.std_dev())
}

/// A mean with its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    pub mean: f64,
    pub low: f64,
    pub high: f64,
}

impl Estimate {
    /// For scores, which lie between 0 and 1.
    pub fn of_scores(scores: &[f64]) -> Self {
        Self::within(scores, 0.0)
    }

    /// For differences between two scores.
    pub fn of_gains(gains: &[f64]) -> Self {
        Self::within(gains, -1.0)
    }

    /// A t interval, widened as if two more tasks had each missed the mean by a whole point.
    /// Without them, a few tasks that happen to agree would give an interval of no width.
    fn within(values: &[f64], floor: f64) -> Self {
        let (n, mean) = (values.len() as f64, mean(values.iter().copied()));
        let Ok(t) = StudentsT::new(0.0, 1.0, n - 1.0) else {
            return Self { mean, low: floor, high: 1.0 };
        };
        let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
        let reach = t.inverse_cdf(0.975) * ((squares + 2.0) / (n + 1.0) / n).sqrt();
        Self { mean, low: (mean - reach).max(floor), high: (mean + reach).min(1.0) }
    }
}

/// The chance of a total gain this large if each task's gain were as likely to have been a
/// loss: a one-sided paired permutation test.
pub fn permutation_p_value(gains: &[f64]) -> f64 {
    // Up to this many gains are counted out exactly, each rounded to one of `LEVELS` sizes.
    const EXACT: usize = 200;
    const LEVELS: f64 = 120.0;

    let gains: Vec<f64> = gains.iter().copied().filter(|gain| gain.abs() > 1e-9).collect();
    let largest = gains.iter().fold(0.0, |largest, gain| gain.abs().max(largest));
    if gains.len() > EXACT {
        let spread = gains.iter().map(|gain| gain * gain).sum::<f64>().sqrt();
        return Normal::standard().sf((gains.iter().sum::<f64>() - largest) / spread);
    }
    let size = |gain: f64| (gain.abs() / largest * LEVELS).ceil() as usize;
    let lost: usize = gains.iter().filter(|gain| **gain < 0.0).map(|gain| size(*gain)).sum();
    // chance[k] is the chance that the tasks so far, with random signs, lose k in all.
    let mut chance = vec![0.0; lost + 1];
    chance[0] = 1.0;
    for size in gains.into_iter().map(size) {
        for k in (0..=lost).rev() {
            chance[k] = (chance[k] + k.checked_sub(size).map_or(0.0, |rest| chance[rest])) / 2.0;
        }
    }
    chance.iter().sum()
}

/// The chance of gains like these if none has an expected value above 0, and none can fall below
/// `-worst`: Gaffke's test for a bounded mean. It weighs the gains at random, together with one
/// unseen loss of `worst`, and asks how often the losses come out ahead. Each gain is that of
/// one pair of rollouts.
pub fn bounded_p_value(gains: &[f64], worst: f64) -> f64 {
    // Up to this many pairs of a gain and a loss are counted out exactly.
    const EXACT: usize = 4_000_000;

    let wins: Vec<f64> = gains.iter().copied().filter(|gain| *gain > 1e-9).collect();
    let losses = gains.iter().map(|gain| -gain).chain([worst]).filter(|loss| *loss > 1e-9);
    let losses: Vec<f64> = losses.collect();
    if wins.len() * losses.len() > EXACT {
        let spread = wins.iter().chain(&losses).map(|size| size * size).sum::<f64>().sqrt();
        return Normal::standard().sf((gains.iter().sum::<f64>() - worst) / spread);
    }
    // The weights are exponential and so memoryless, which lets the sums be compared a term at a time.
    // behind[k] is the chance that the weighted wins so far are less than the first k losses.
    let mut behind = vec![1.0; losses.len() + 1];
    for win in wins {
        behind[0] = 0.0;
        for (k, loss) in losses.iter().enumerate() {
            behind[k + 1] = (loss * behind[k + 1] + win * behind[k]) / (win + loss);
        }
    }
    behind[losses.len()]
}

/// The fewest tasks on which [`permutation_p_value`] can fall to `risk`.
pub fn fewest_tasks(risk: f64) -> usize {
    (-risk.log2()).ceil() as usize
}

/// About how many tasks like these would prove their gain at `risk`, four times in five.
pub fn tasks_to_prove(gains: &[f64], risk: f64) -> Option<usize> {
    let gain = mean(gains.iter().copied());
    let square = mean(gains.iter().map(|gain| gain * gain));
    let normal = Normal::standard();
    let spread = normal.inverse_cdf(1.0 - risk) * square.sqrt()
        + normal.inverse_cdf(0.8) * (square - gain * gain).max(0.0).sqrt();
    (gain > 1e-9).then(|| ((spread / gain).powi(2).ceil() as usize).max(fewest_tasks(risk)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Digest;

    fn coin(key: (u32, u32, u32), bias: f64) -> f64 {
        f64::from((Digest::of_json(&key).seed() as f64 / u64::MAX as f64) < bias)
    }

    #[test]
    fn the_test_counts_sign_patterns() {
        assert_eq!(permutation_p_value(&[0.2, 1.0, 0.5, 0.1, 0.0]), 1.0 / 16.0);
        assert_eq!(permutation_p_value(&[1.0, 1.0, 1.0, -1.0]), 5.0 / 16.0);
        assert_eq!(permutation_p_value(&[1.0, 1.0, 1.0, -0.1]), 2.0 / 16.0);
        assert_eq!(permutation_p_value(&[0.0; 9]), 1.0);
        assert_eq!(fewest_tasks(0.07), 4);
    }

    #[test]
    fn on_passes_and_failures_the_bounded_test_is_the_sign_test() {
        for (wins, losses) in [(0, 0), (4, 0), (7, 2), (3, 9), (60, 41)] {
            let gains = [vec![1.0; wins], vec![-1.0; losses], vec![0.0; 5]].concat();
            assert!((bounded_p_value(&gains, 1.0) - permutation_p_value(&gains)).abs() < 1e-9);
        }
        let many = [vec![1.0; 2200], vec![-1.0; 2100]].concat();
        assert!((bounded_p_value(&many, 1.0) - permutation_p_value(&many)).abs() < 0.001);
    }

    /// Counts out every result of 12 pairs, each a win, a small loss or a total loss, with a mean of 0.
    #[test]
    fn the_bounded_test_keeps_its_risk_when_large_losses_are_rare() {
        let factorial = |n: usize| (1..=n).map(|k| k as f64).product::<f64>();
        for win in [0.02, 0.1, 0.3, 0.7, 1.0] {
            for (slip, slips) in [(0.05, 0.0), (0.01, 0.3), (0.05, 0.2), (0.1, 0.1)] {
                let falls: f64 = (win * (1.0 - slips) - slip * slips) / (1.0 + win);
                let mut passed = 0.0;
                for (a, b) in (0..=12).flat_map(|a| (0..=12 - a).map(move |b| (a, b))) {
                    let kinds = [
                        (win, 1.0 - slips - falls, a),
                        (-slip, slips, b),
                        (-1.0, falls, 12 - a - b),
                    ];
                    let gains: Vec<f64> = kinds.iter().flat_map(|it| vec![it.0; it.2]).collect();
                    let chance = kinds
                        .map(|(_, p, n)| p.powi(n as i32) / factorial(n))
                        .iter()
                        .product::<f64>();
                    passed +=
                        f64::from(bounded_p_value(&gains, 1.0) <= 0.1) * chance * factorial(12);
                }
                assert!(passed <= 0.1, "{passed} with wins of {win} and slips of {slip}");
            }
        }
    }

    #[test]
    fn many_tasks_give_about_the_exact_chance() {
        // 165 or more heads in 300 tosses: 0.0470.
        let gains = [vec![1.0; 165], vec![-1.0; 135]].concat();
        assert!((permutation_p_value(&gains) - 0.047).abs() < 0.001);
    }

    #[test]
    fn intervals_cover_the_truth() {
        for (tasks, before, after) in
            [(4, 0.2, 0.8), (16, 0.5, 0.5), (16, 0.0, 0.9), (60, 0.9, 0.97)]
        {
            let covered = (0..500).filter(|&run| {
                let gain = |task| coin((run, task, 1), after) - coin((run, task, 0), before);
                let estimate = Estimate::of_gains(&(0..tasks).map(gain).collect::<Vec<_>>());
                (estimate.low..=estimate.high).contains(&(after - before))
            });
            assert!(covered.count() >= 470, "{tasks} tasks, {before} to {after}");
        }
    }

    #[test]
    fn smaller_gains_take_more_tasks() {
        assert_eq!(tasks_to_prove(&[1.0; 3], 0.07), Some(4));
        assert_eq!(tasks_to_prove(&[1.0, 0.0, 0.0, 0.0], 0.07), Some(20));
        assert_eq!(tasks_to_prove(&[1.0, -1.0], 0.07), None);
    }
}
