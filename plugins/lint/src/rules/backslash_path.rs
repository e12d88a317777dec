//! Finds a relative path with backslashes in Markdown. It works only on Windows.
//!
//!     Instead of   scripts\run.py
//!     write        scripts/run.py
//!
//! Left alone: escapes; `C:\…` and `%VARIABLE%\…`; in a code block, anything but a file of the package.

use skillwhet_sdk::Finding;

use super::quoted;
use crate::{
    package::{Package, extension},
    page::LineKind,
};

const EXTENSIONS: &str = "csv html js json md pdf png py sh sql toml ts txt xml yaml yml";

pub fn check(package: &Package) -> Vec<Finding> {
    let mut findings = Vec::new();
    for page in &package.pages {
        for (number, kind, line) in page.lines().filter(|(.., line)| line.contains('\\')) {
            let words = line.split(|c: char| c.is_whitespace() || "`'\"()[]<>,;|*=".contains(c));
            let words = words.map(|word| word.trim_end_matches(['.', ':']));
            for word in words.filter(|word| is_relative_path(word)) {
                let forward = word.replace("\\\\", "/").replace('\\', "/");
                let mut paths =
                    [page, package.main()].into_iter().filter_map(|it| it.resolve(&forward));
                // Code is full of other backslashes, so there only the package's own files count.
                let looks_like_a_file = kind != LineKind::Verbatim
                    && EXTENSIONS.split(' ').any(|known| known == extension(word));
                if looks_like_a_file || paths.any(|path| package.paths.contains(&path)) {
                    let (word, forward) = (quoted(word), quoted(&forward));
                    let message = format!("{word} works only on Windows; write {forward}");
                    findings
                        .push(Finding::warning("backslash-path", &page.path, message).at(number));
                }
            }
        }
    }
    findings
}

/// A drive or a `%VARIABLE%` is meant for Windows, and `\_` or `\.` is an escape.
fn is_relative_path(word: &str) -> bool {
    let Some((first, rest)) = word.split_once('\\') else { return false };
    let mut later = rest.split('\\').filter(|part| !part.is_empty());
    !first.is_empty()
        && word.chars().all(|c| c.is_alphanumeric() || "\\/._-".contains(c))
        && later.all(|part| part.starts_with(char::is_alphanumeric))
}

#[cfg(test)]
mod tests {
    use super::{super::flagged, *};

    #[test]
    fn finds_relative_paths() {
        assert_eq!(flagged(check, "Run `scripts\\run.py`.\nSee [it](.\\docs\\a.md)."), [1, 2]);
        let package = Package::with_body("```\npython bin\\go.py\n```").and_file("bin/go.py", "");
        assert!(check(&package)[0].message.ends_with("write `bin/go.py`"));
    }

    #[test]
    fn leaves_escapes_and_windows_locations_alone() {
        let body = r"Use a\nb, my\_file.py, `\d+\.json`, file\.md, C:\Temp\a.txt or %APPDATA%\b.json.
```
print('one\ntwo.txt')
```";
        assert_eq!(check(&Package::with_body(body)), []);
    }
}
