//! How one check of one task behaves: the chance of its results under each account of them.
//!
//! A narrow check stands for one requirement, so any one working edit lifts it. A broad check
//! fails for any reason, so it fails as long as any one edit that it needs is missing.

use super::{Evidence, help::SOURCE_REACH, trust_in_a_guess};
use crate::history::EditId;

/// What a harmful edit, or the lack of a needed one, leaves of a cell's pass rate.
pub const SPOILT: f64 = 0.2;
/// The share of narrow cells that luck plays no part in.
const STEADY: f64 = 0.4;
/// The share of a narrow check's failures that even a working edit leaves.
const LAPSES: f64 = 0.12;
/// The pass rates of a broad cell with many causes left, with one, and with none.
const BROAD_RATES: [f64; 3] = [0.03, 0.3, 0.9];

/// A cell's results, as they bear on the current draft.
pub struct View {
    states: States,
    samples: Vec<Sample>,
    /// The pass rate of a cell that has all it needs.
    high: f64,
}

type States = [State; 6];

/// One way that the cell may behave under the draft.
#[derive(Clone, Copy, Default)]
struct State {
    weight: f64,
    rate: f64,
    /// Its pass rate when the edits that help it are missing.
    unaided: f64,
}

/// One result, with the chances that the skill of the time differed from the draft in a way
/// that mattered to this cell.
struct Sample {
    observation: usize,
    passed: bool,
    /// That it lacked the help which the draft gives.
    lacking: f64,
    /// That it had help which the draft does not give.
    aided: f64,
    /// That it had a harmful edit.
    spoilt: f64,
}

/// What is supposed of one result.
#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Nothing,
    Lifted,
    Spoilt,
    /// The result is left out.
    Unknown,
}

/// The states, weighted by the results.
pub struct Fit {
    states: States,
    high: f64,
}

/// The chance that at least one of the chosen edits has its effect.
fn any(edits: &[(EditId, f64)], chosen: impl Fn(EditId) -> bool) -> f64 {
    1.0 - edits
        .iter()
        .filter(|(edit, _)| chosen(*edit))
        .map(|(_, chance)| 1.0 - chance)
        .product::<f64>()
}

impl Evidence<'_> {
    /// Looks at a cell in order to judge the edit `judged`, or else the draft as a whole.
    pub(super) fn view(&self, cell: usize, judged: Option<EditId>, with_harm: bool) -> View {
        let check = self.table.cells[cell].check;
        let (rate, broad) = (self.rates[check], self.table.checks[check].broad);
        // On a narrow check, an edit is judged as if younger ones were not there. Otherwise two
        // that do the same job would each make the other look needless.
        let counts = |edit: EditId| {
            self.drafted[edit] && (broad || judged.is_none_or(|judged| edit < judged))
        };
        let others = self.lifts(cell).filter(|(edit, _)| Some(*edit) != judged);
        let (mut helpers, strays): (Vec<_>, Vec<_>) = others.partition(|(edit, _)| counts(*edit));
        if broad && judged.is_some() {
            // An edit gets no credit for a failure that lacked another edit written for this task.
            let written_for = helpers.iter_mut().filter(|(edit, _)| self.aims_at(*edit, cell));
            written_for.for_each(|(_, lift)| *lift = SOURCE_REACH);
        }
        let lifted = any(&helpers, |_| true);

        let sample = |&(observation, passed): &(usize, bool)| {
            let had = |edit| self.table.in_force(observation, edit);
            let displaced = judged
                .filter(|judged| had(*judged))
                .map(|judged| &self.history.edits[judged].patch.rewrites);
            let present = |edit| had(edit) || displaced.is_some_and(|edits| edits.contains(&edit));
            let lacking = match broad {
                true => any(&helpers, |edit| !present(edit)),
                false => 1.0 - any(&helpers, present) / lifted.max(f64::EPSILON),
            };
            let spoilt =
                any(&self.blames[cell], |edit| with_harm && had(edit) && Some(edit) != judged);
            Sample { observation, passed, lacking, aided: any(&strays, had), spoilt }
        };
        let samples = self.table.cells[cell].results.iter().map(sample).collect();
        let (states, high) = match broad {
            true => broad_states(rate, self.table.checks[check].cells.len()),
            false => narrow_states(rate, lifted),
        };
        View { states, samples, high }
    }
}

/// Left to itself, the cell always fails, passes by chance at the usual rate, or always passes.
fn narrow_states(usual: f64, lifted: f64) -> (States, f64) {
    let high = 1.0 - (1.0 - usual) * LAPSES;
    let own = [
        (STEADY * (1.0 - usual), usual.min(0.03)),
        (1.0 - STEADY, usual),
        (STEADY * usual, usual.max(0.99)),
    ];
    let state = |index: usize| match own[index % 3] {
        (weight, rate) if index < 3 => {
            State { weight: weight * (1.0 - lifted), rate, unaided: rate }
        }
        (weight, rate) => State { weight: weight * lifted, rate: high.max(rate), unaided: rate },
    };
    (std::array::from_fn(state), high)
}

fn broad_states(usual: f64, tasks: usize) -> (States, f64) {
    let [stuck, shaky, high] = BROAD_RATES;
    let low = stuck.midpoint(shaky);
    let clear = ((usual - low) / (high - low)).clamp(0.2, 0.9);
    // The states allow no lower rate than this, until enough tasks have shown one.
    let assumed = low + clear * (high - low);
    let kept = (usual / assumed).max(trust_in_a_guess(tasks)).min(1.0);
    let (clear, shaking) = (kept * clear, kept * (1.0 - clear) / 2.0);
    let own = [(1.0 - clear - shaking, kept * stuck), (shaking, shaky), (clear, high)];
    let mut states = States::default();
    for (state, (weight, rate)) in states.iter_mut().zip(own) {
        *state = State { weight, rate, unaided: rate * SPOILT };
    }
    (states, high)
}

impl Effect {
    fn on(self, rate: f64, high: f64) -> f64 {
        match self {
            Effect::Nothing | Effect::Unknown => rate,
            Effect::Lifted => rate.max(high),
            Effect::Spoilt => rate * SPOILT,
        }
    }
}

impl View {
    /// `effect` is given each result's observation.
    pub fn fit(&self, effect: impl Fn(usize) -> Effect) -> Fit {
        let mut states = self.states;
        let samples = self.samples.iter().map(|sample| (sample, effect(sample.observation)));
        for (sample, effect) in samples.filter(|(_, effect)| *effect != Effect::Unknown) {
            for state in &mut states {
                let rate = effect
                    .on(state.rate - sample.lacking * (state.rate - state.unaided), self.high);
                let rate = rate + sample.aided * (self.high - rate).max(0.0);
                let rate = rate * (1.0 - sample.spoilt * (1.0 - SPOILT));
                state.weight *= if sample.passed { rate } else { 1.0 - rate };
            }
        }
        Fit { states, high: self.high }
    }
}

impl Fit {
    /// The chance of the results.
    pub fn likelihood(&self) -> f64 {
        self.states.iter().map(|state| state.weight).sum()
    }

    fn expect(&self, value: impl Fn(f64) -> f64) -> f64 {
        self.states.iter().map(|state| state.weight * value(state.rate)).sum::<f64>()
            / self.likelihood()
    }

    /// The chance that the cell passes next time.
    pub fn pass_rate(&self, effect: Effect) -> f64 {
        self.expect(|rate| effect.on(rate, self.high))
    }

    /// The chance that an edit could still lift the cell.
    pub fn room(&self) -> f64 {
        self.expect(|rate| f64::from(rate < self.high))
    }

    /// How much a lift would add to the pass rate.
    pub fn need(&self) -> f64 {
        self.pass_rate(Effect::Lifted) - self.pass_rate(Effect::Nothing)
    }
}
