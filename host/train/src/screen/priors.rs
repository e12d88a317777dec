//! What the screen believes before a run has shown it anything.

#[derive(Clone, Copy, Debug)]
pub struct Priors {
    /// The chance that a new edit mends any check.
    pub helps: f32,
    /// The share of such edits that mend only a task which they were written from.
    pub memorised: f32,
    /// The chance that a new edit breaks any check.
    pub harms: f32,
    /// The share of tasks that an effect typically reaches. Three times more or less is common.
    pub reach: f32,
    /// The chance that an effect keeps to the checks of one name.
    pub aimed: f32,
    /// The chance that such an effect reaches a check of another name all the same.
    pub spill: f32,
    /// The chance that an edit which works mends a receipt that it cites.
    pub cited: f32,
    /// The same for each receipt of its request, if it singles out none.
    pub shown: f32,
    /// The share of a check's pass rate that one fault leaves.
    pub left_by_fault: f32,
    /// The same for a graded score.
    pub left_of_a_grade: f32,
    /// The chance that two edits which mend one check mend the same fault.
    pub overlap: f32,
    /// The standard deviation of a graded score on one task.
    pub spread: f32,
    /// The chance that the same task and text bring back the same result, other than by luck.
    pub repeats: f32,
    /// How many checks it takes to outweigh a prior about checks.
    pub weight_in_checks: f32,
    /// The same for edits. It is more, since what an edit does is seldom certain.
    pub weight_in_edits: f32,
}

pub const PRIORS: Priors = Priors {
    helps: 0.7,
    memorised: 0.08,
    harms: 0.25,
    reach: 0.1,
    aimed: 0.6,
    spill: 0.005,
    cited: 0.9,
    shown: 0.15,
    left_by_fault: 0.3,
    left_of_a_grade: 0.75,
    overlap: 0.6,
    spread: 0.15,
    repeats: 0.5,
    weight_in_checks: 10.0,
    weight_in_edits: 60.0,
};
