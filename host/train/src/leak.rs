//! Masks the text of held-out tasks in requests to the editor.
//! Types keep those tasks out of
//! a request; this catches their text when it comes by another way, such as an agent's reply.

use std::{
    collections::{BTreeSet, HashMap},
    ops::Range,
};

use skillwhet_core::{Digest, HeldOutTask, Suite, Task, Tree, words::Word};

/// A run of this many words gives away the text that it is from.
const RUN: usize = 10;
/// Shorter text counts only whole, and only from this many words on: fewer arise by chance.
const SHORTEST_PROMPT: usize = 3;
const SHORTEST_OTHER: usize = 6;
/// How much of each of a task's files is looked at.
const FILE_BYTES: usize = 64 * 1024;

const MASK: &str = "[held-out text removed]";

/// The runs of words that held-out tasks have and train tasks lack.
pub struct HeldOutText {
    runs: HashMap<u64, HeldOutTask>,
    lengths: BTreeSet<usize>,
}

pub struct Leak<'a> {
    pub task: &'a HeldOutTask,
    pub bytes: Range<usize>,
}

impl HeldOutText {
    pub fn new(suite: &Suite) -> Self {
        let mut held_out = Self { runs: HashMap::new(), lengths: BTreeSet::new() };
        // Files and whole trees are often shared by thousands of tasks, and are read once.
        let mut files_read = BTreeSet::new();
        let train: Vec<_> =
            suite.train.iter().flat_map(|task| texts(task, &mut files_read)).collect();
        for task in suite.held_out() {
            for text in texts(task, &mut files_read) {
                let words = words(text);
                let length = words.len().min(RUN);
                if length >= if text == task.prompt { SHORTEST_PROMPT } else { SHORTEST_OTHER } {
                    held_out.lengths.insert(length);
                    held_out
                        .runs
                        .extend(words.windows(length).map(|run| (hash(run), task.clone())));
                }
            }
        }
        for words in train.into_iter().map(words) {
            for run in held_out.lengths.iter().flat_map(|length| words.windows(*length)) {
                held_out.runs.remove(&hash(run));
            }
        }
        held_out
    }

    /// The held-out text in `text`, in order and not overlapping.
    pub fn find(&self, text: &str) -> Vec<Leak<'_>> {
        let words = words(text);
        let mut leaks: Vec<Leak> = Vec::new();
        for start in 0..words.len() {
            for run in self.lengths.iter().filter_map(|length| words.get(start..start + length)) {
                let Some(task) = self.runs.get(&hash(run)) else { continue };
                let bytes = run[0].bytes.start..run[run.len() - 1].bytes.end;
                match leaks.last_mut() {
                    Some(last) if bytes.start <= last.bytes.end => {
                        last.bytes.end = last.bytes.end.max(bytes.end)
                    }
                    _ => leaks.push(Leak { task, bytes }),
                }
            }
        }
        leaks
    }

    /// Takes the held-out text out of `text`, and returns a task that it came from.
    pub fn mask(&self, text: &mut String) -> Option<&HeldOutTask> {
        let leaks = self.find(text);
        for leak in leaks.iter().rev() {
            text.replace_range(leak.bytes.clone(), MASK);
        }
        leaks.first().map(|leak| leak.task)
    }
}

fn texts<'a>(task: &'a Task, files_read: &mut BTreeSet<Digest>) -> Vec<&'a str> {
    let trees = [&task.workspace, &task.scorer_files];
    let trees = trees.map(|tree| files_read.insert(tree.digest()).then_some(tree));
    let files = trees.into_iter().flatten().flat_map(Tree::iter).map(|(_, file)| file);
    let unread =
        files.filter(|file| files_read.insert(file.digest())).filter_map(|file| file.text());
    task.strings()
        .into_iter()
        .chain(unread.map(|text| &text[..text.floor_char_boundary(FILE_BYTES)]))
        .collect()
}

fn words(text: &str) -> Vec<Word> {
    skillwhet_core::words::words(text).collect()
}

fn hash(run: &[Word]) -> u64 {
    run.iter().fold(0, |hash: u64, word| hash.rotate_left(7) ^ word.hash)
}

#[cfg(test)]
mod tests {
    use skillwhet_core::{Scoring, Split};

    use super::*;

    fn masked(train: &str, val: &str, text: &str) -> String {
        let task = |split, prompt| Task::new(split, "t", prompt, Scoring::All(Vec::new()));
        let mut text = text.to_owned();
        HeldOutText::new(&Suite::new([task(Split::Train, train), task(Split::Val, val)]))
            .mask(&mut text);
        text
    }

    #[test]
    fn a_held_out_prompt_is_masked_however_it_is_set_out() {
        assert_eq!(
            masked("Add 1 and 2", "Add 3 and 4", "I saw: add 3\nAND 4!"),
            format!("I saw: {MASK}!")
        );
        assert_eq!(masked("你好", "请问今天天气", "他说请问今天天气吗"), format!("他说{MASK}吗"));
    }

    #[test]
    fn part_of_a_long_prompt_is_enough() {
        let long = "a b c d e f g h i j k l m n";
        assert_eq!(masked("x", long, "x c d e f g h i j k l m x"), format!("x {MASK} x"));
    }

    #[test]
    fn text_that_train_also_holds_is_no_leak() {
        let shared = "Answer the question below in one short and plain sentence, please:";
        let train = format!("{shared} why?");
        assert_eq!(masked(&train, &format!("{shared} how?"), &train), train);
        assert_eq!(masked("Add 3 and 45", "Add 3 and 4", "Add 3 and 45"), "Add 3 and 45");
    }
}
