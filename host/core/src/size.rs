//! Measuring input, for the limits on it.

pub const KIB: u64 = 1 << 10;
pub const MIB: u64 = 1 << 20;

/// A limit as a message gives it, such as "32 MiB".
pub fn in_units(bytes: u64) -> String {
    let unit =
        [(MIB, "MiB"), (KIB, "KiB")].into_iter().find(|(unit, _)| bytes.is_multiple_of(*unit));
    let (unit, name) = unit.unwrap_or((1, "bytes"));
    format!("{} {name}", bytes / unit)
}

/// The offset of the comma or bracket before each value that JSON holds in a list or an object.
/// Once parsed, a value of a few bytes can take a hundred times as many, so they are counted first.
pub fn json_values(json: &[u8]) -> impl Iterator<Item = usize> {
    let (mut quoted, mut escaped) = (false, false);
    (0..json.len()).filter(move |at| {
        match json[*at] {
            _ if escaped => escaped = false,
            b'\\' => escaped = quoted,
            b'"' => quoted = !quoted,
            b',' | b'[' | b'{' => return !quoted,
            _ => {}
        }
        false
    })
}

/// The most values in the JSON of one reply or event.
pub const MAX_REPLY_VALUES: usize = 1_000_000;

pub fn has_too_many_values(reply: &[u8]) -> bool {
    reply.len() > MAX_REPLY_VALUES && json_values(reply).nth(MAX_REPLY_VALUES).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_size_has_the_largest_unit_that_is_exact() {
        assert_eq!([32 * MIB, 64 * KIB, 1000].map(in_units), ["32 MiB", "64 KiB", "1000 bytes"]);
    }

    #[test]
    fn what_is_inside_a_string_is_no_value() {
        assert_eq!(json_values(br#"{"a,": [1, "[\",\\"], "b": {"c": "{"}}"#).count(), 5);
    }
}
