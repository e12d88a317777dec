//! Noticing that a server dropped part of a prompt, which only its count of tokens shows.

/// No model's context is shorter, so a lower count is a placeholder.
const SHORTEST_CONTEXT: u64 = 500;

/// Whether a server that counted this many tokens cannot have read all of `texts`.
pub fn is_cut(texts: [&str; 2], counted: u64) -> bool {
    is_long(texts, counted) && counted * 5 < 4 * texts.into_iter().map(fewest_tokens).sum::<u64>()
}

/// A prompt that is cut to fit fills the context, or half of it, however little it lost.
pub fn fills_a_context(texts: [&str; 2], counted: u64) -> bool {
    is_long(texts, counted)
        && counted >= 2047
        && (counted - 4..=counted + 1).any(u64::is_power_of_two)
}

/// Few tokens hold less than two bytes, so most prompts need no reading.
fn is_long(texts: [&str; 2], counted: u64) -> bool {
    counted >= SHORTEST_CONTEXT
        && texts.iter().map(|text| text.len() as u64).sum::<u64>() >= 2 * counted
}

/// Tokenizers split at the edges of words, so each takes a token at least.
fn fewest_tokens(text: &str) -> u64 {
    const LONGEST_TOKEN: usize = 16;
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '\'' && c != '’');
    let tokens: usize = words.map(|word| word.len().div_ceil(LONGEST_TOKEN)).sum();
    let marks = text.split_whitespace().filter(|word| !word.ends_with(char::is_alphanumeric));
    (tokens + marks.count()).min(text.chars().count() / 4) as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_count_is_believed_unless_it_cannot_be_true() {
        // Common tokenizers make 7 tokens of this line.
        let prose = "Keep each answer short and plain.\n".repeat(700);
        let cut = |text: &str, counted| is_cut([text, "Hi"], counted);
        assert!(cut(&prose, 2050) && fills_a_context([&prose, ""], 4096));
        assert!(!fills_a_context([&prose, ""], 4200) && !fills_a_context(["Hi", ""], 4096));
        assert!(!cut(&prose, 4900) && !cut(&prose, 10));
        assert!(!cut(&format!("a{}b{}", " ".repeat(50_000), "-".repeat(50_000)), 1200));
    }
}
