//! The rows below a table's header.

use std::io::Read;

use csv::{Reader, ReaderBuilder, StringRecord};
use skillwhet_core::{Place, size::in_units};

use super::header::Header;
use crate::{
    error::{Result, SuiteError},
    formats::Lines,
};

pub fn reader<R: Read>(source: R, separator: u8) -> Reader<R> {
    ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(source)
}

pub struct Row<'a> {
    pub cells: &'a StringRecord,
    pub written: &'a str,
    pub place: Place,
}

/// Passes over empty rows, code fences and repeats of the header. Returns the header's place.
pub fn for_each(
    name: &str,
    text: &str,
    header: &Header,
    row_bytes: u64,
    mut visit: impl FnMut(Row) -> Result<()>,
) -> Result<Place> {
    let mut lines = Lines::new(name, text);
    // The reader counts the empty lines before a row as part of it.
    let after_empty_lines = |at: usize| text.len() - text[at..].trim_start_matches('\n').len();
    let header_place = lines.place(after_empty_lines(header.offset()));
    let mut reader = reader(text.as_bytes().take(0), header.separator);
    let mut cells = StringRecord::new();
    loop {
        let before = reader.position().byte() as usize;
        // The reader would hold a row of any length.
        reader.get_mut().set_limit(row_bytes + 1);
        // Only a row that this cuts inside a character can fail, and that one is too long.
        if !reader.read_record(&mut cells).unwrap_or(true) && reader.get_ref().limit() > 0 {
            return Ok(header_place);
        }
        let (start, end) = (after_empty_lines(before), reader.position().byte() as usize);
        if (end - before) as u64 > row_bytes {
            let problem = format!(
                "this row is over the limit of {}; check that its quotes are closed, or move its \
                 text to a file under `files`",
                in_units(row_bytes)
            );
            return Err(SuiteError::at(&Lines::new(name, text).place(start), problem));
        }
        let is_task = before > header.offset()
            && !matches!(cells.as_slice().trim(), "" | "```")
            && cells != header.row;
        if is_task {
            visit(Row { cells: &cells, written: &text[start..end], place: lines.place(start) })?;
        }
    }
}
