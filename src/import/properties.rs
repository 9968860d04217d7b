//! Java properties as people write them.

use std::collections::BTreeMap;

pub(super) type Properties = BTreeMap<String, String>;

/// Reads them as Java does. The last of two with one name wins.
pub(super) fn properties(text: &str) -> Properties {
    let (mut found, mut lines) = (Properties::new(), text.lines().map(str::trim_start));
    while let Some(line) = lines.next() {
        if line.is_empty() || line.starts_with(['#', '!']) {
            continue;
        }
        let mut line = line.to_owned();
        while (line.len() - line.trim_end_matches('\\').len()) % 2 == 1 {
            line.pop();
            let Some(more) = lines.next() else { break };
            line += more;
        }
        let mut escaped = false;
        let ends_name = |c: char| {
            let ends = !escaped && (c.is_whitespace() || c == '=' || c == ':');
            escaped = c == '\\' && !escaped;
            ends
        };
        let (name, rest) = line.split_at(line.find(ends_name).unwrap_or(line.len()));
        let value = rest.trim_start().strip_prefix(['=', ':']).unwrap_or(rest);
        found.insert(unescape(name), unescape(value.trim_start()).trim_end().into());
    }
    found
}

fn unescape(text: &str) -> String {
    let (mut units, mut rest) = (Vec::new(), text);
    while let Some((plain, escape)) = rest.split_once('\\') {
        units.extend(plain.encode_utf16());
        let unit = escape.strip_prefix('u').and_then(|digits| u16::from_str_radix(digits.get(..4)?, 16).ok());
        let letter = escape.chars().next();
        match (unit, letter) {
            (Some(unit), _) => units.push(unit),
            (_, Some('n')) => units.push(10),
            (_, Some('r')) => units.push(13),
            (_, Some('t')) => units.push(9),
            (_, letter) => units.extend(String::from_iter(letter).encode_utf16()),
        }
        rest = &escape[if unit.is_some() { 5 } else { letter.map_or(0, char::len_utf8) }..];
    }
    units.extend(rest.encode_utf16());
    String::from_utf16_lossy(&units)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn properties_are_read_as_java_reads_them() {
        let read = properties("# no\r\n a = b=c \r\nd:e\\\n   f\ng\\ h \\u00e9\\\\\\:\nempty\n");
        let expected = [("a", "b=c"), ("d", "ef"), ("g h", "é\\:"), ("empty", "")];
        assert_eq!(read, expected.map(|(name, value)| (name.into(), value.into())).into());
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn an_escaped_value_reads_back(value in "(?s)[!-~é😀].{0,20}[!-~é😀]") {
            let escaped: String = value.encode_utf16().map(|unit| format!("\\u{unit:04x}")).collect();
            prop_assert_eq!(&properties(&format!("a={escaped}"))["a"], &value);
        }

        #[test]
        fn any_text_gives_no_more_properties_than_lines(text in "(\\\\|u|é|=|\n| |0){0,30}") {
            prop_assert!(properties(&text).len() <= text.lines().count());
        }
    }
}
