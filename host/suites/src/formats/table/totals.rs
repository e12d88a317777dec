//! Rows that sum a sheet up. Read as tasks, they would fail under every skill.

use serde_json::Value;

use crate::formats::{Object, Record, prompt_of};

pub const PROBLEM: &str = "this row sums the sheet up, and is no task; remove it, or if it is a \
                           task, write its prompt as a sentence";

/// What spreadsheets call such a row, in their commonest languages.
const LABELS: &str = "total totals subtotal sum count average avg mean overall summary summe gesamt \
    gesamtergebnis ergebnis anzahl totale totaal somme suma soma summa razem итого итог всего \
    合計 総計 小計 合计 总计 小计 합계";
/// The words that may stand beside a label.
const BESIDE: &str = "grand sub general geral général number no of all row rows task tasks case \
    cases test tests prompt prompts question questions item items score pass passed fail failed \
    rate correct";
const FORMULAS: [&str; 4] = ["=sum", "=count", "=average", "=subtotal"];

/// Whether a row has only a label and figures where a task has its prompt and its answer. The
/// label may stand in the `first` cell instead.
pub fn is_labelled(first: &str, task: &Object) -> bool {
    let text = |value: Option<&Value>| value.and_then(Value::as_str).unwrap_or_default().to_owned();
    let cells = [first.into(), text(prompt_of(task)), text(task.get("expected"))];
    let [first, Some(prompt), Some(expected)] = cells.map(|cell| Cell::read(&cell)) else {
        return false;
    };
    let has_label = prompt.has_label || first.is_some_and(|it| it.has_label && it.figures == 0);
    // `Sum 2 3` is a request, and so is `Count rows` if it comes with a file.
    has_label
        && prompt.figures < 2
        && prompt.figures + expected.figures > 0
        && task.get("files").is_none_or(Value::is_null)
}

struct Cell {
    has_label: bool,
    figures: usize,
}

impl Cell {
    /// `None` if it has a word that no total row has.
    fn read(cell: &str) -> Option<Self> {
        let cell = cell.trim().to_lowercase();
        if FORMULAS.iter().any(|formula| cell.starts_with(formula)) {
            return Some(Self { has_label: false, figures: 1 });
        }
        let is_in = |list: &str, word: &str| list.split(' ').any(|known| known == word);
        let words = || cell.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
        let figures =
            cell.split([' ', '+', '*']).filter(|it| it.contains(char::is_numeric)).count();
        (words().all(|word| is_in(LABELS, word) || is_in(BESIDE, word)))
            .then(|| Self { has_label: words().any(|word| is_in(LABELS, word)), figures })
    }
}

/// The last row, if it has the count of the other rows where they have a prompt in words.
pub fn unlabelled(records: &[Record]) -> Option<&Record> {
    let number =
        |record: &Record| prompt_of(&record.fields).and_then(Value::as_str)?.parse::<usize>().ok();
    let (last, above) = records.split_last()?;
    let is_count = above.len() > 1 && number(last) == Some(above.len());
    (is_count && above.iter().all(|record| number(record).is_none())).then_some(last)
}
