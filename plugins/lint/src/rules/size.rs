//! Finds a `SKILL.md` of over 500 lines or 5,000 words. All of it is loaded on every use.
//!
//! Move what few tasks need into another file of the package, and say when to read it:
//!
//!     For merged cells, read [tables.md](tables.md).
//!
//! `skillwhet ablate` shows which parts earn their place.

use skillwhet_sdk::Finding;

use crate::package::Package;

const MOST_LINES: usize = 500;
const MOST_WORDS: usize = 5000;

pub fn check(package: &Package) -> Vec<Finding> {
    let main = package.main();
    let sizes = [
        (main.text.lines().count(), MOST_LINES, "lines"),
        (main.text.split_whitespace().count(), MOST_WORDS, "words"),
    ];
    let finding = |(_, most, unit)| {
        let message = format!("the file is over {most} {unit}; move detail to files that it links");
        Finding::warning("size", &main.path, message)
    };
    sizes.into_iter().filter(|(size, most, _)| size > most).map(finding).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn limits_the_main_file_alone() {
        let lines = |count| Package::with_body(&"a\n".repeat(count));
        assert_eq!(check(&lines(500).and_file("more.md", &"a\n".repeat(900))), []);
        assert!(check(&lines(501))[0].message.contains("500 lines"));
        assert!(check(&Package::with_body(&"a ".repeat(5001)))[0].message.contains("5000 words"));
        assert_eq!(check(&lines(501)), check(&lines(502)), "one more line is no new problem");
    }
}
