//! Whether a statement only reads. In any doubt it does not.

use crate::api::pattern;

/// Statements nest only through EXECUTE, which Trino itself allows once.
const DEPTH: u8 = 1;

#[derive(Debug, PartialEq)]
enum Token<'a> {
    /// A keyword or a name, a number, or one sign.
    Word(&'a str),
    /// A string or a quoted name, with its quotes.
    Quoted(&'a str),
}

/// As Trino's lexer reads them: comments do not nest, and only doubling escapes a quote.
fn tokens(sql: &str) -> impl Iterator<Item = Token<'_>> {
    let lexemes =
        pattern!(r#"(?s)--[^\r\n]*|/\*.*?\*/|'(?:[^']|'')*'|"(?:[^"]|"")*"|`(?:[^`]|``)*`|[A-Za-z0-9_]+|[^ \t\r\n]"#);
    lexemes.find_iter(sql).map(|found| found.as_str()).filter_map(|text| match text.as_bytes() {
        [b'-', b'-', ..] | [b'/', b'*', ..] => None,
        [b'\'' | b'"' | b'`', _, ..] => Some(Token::Quoted(text)),
        _ => Some(Token::Word(text)),
    })
}

fn is(token: Option<&Token>, words: &[&str]) -> bool {
    matches!(token, Some(Token::Word(word)) if words.iter().any(|it| it.eq_ignore_ascii_case(word)))
}

/// The name in `EXECUTE name`.
pub(super) fn executed_name(sql: &str) -> Option<String> {
    let mut tokens = tokens(sql);
    tokens.next().filter(|first| is(Some(first), &["EXECUTE"]))?;
    match (tokens.next()?, tokens.next()) {
        (_, Some(Token::Quoted(_))) => None,
        (Token::Word(name), _) => Some(name.into()),
        (Token::Quoted(name), _) => Some(unquote(name)),
    }
}

/// Whether it shows the session's properties, or sets some for itself.
pub(super) fn is_about_the_session(sql: &str) -> bool {
    let start: Vec<_> = tokens(sql).take(2).collect();
    is(start.first(), &["SHOW", "WITH"]) && is(start.get(1), &["SESSION"])
}

fn unquote(quoted: &str) -> String {
    quoted[1..quoted.len() - 1].replace(&quoted[..1].repeat(2), &quoted[..1])
}

/// `prepared` is the statement that an `EXECUTE name` names.
pub fn is_read_only(sql: &str, prepared: Option<&str>) -> bool {
    reads(sql, prepared, DEPTH)
}

fn reads(sql: &str, prepared: Option<&str>, depth: u8) -> bool {
    let start: Vec<_> = tokens(sql).take(3).collect();
    let is_allowed = match &start[..] {
        [first, rest @ ..] if is(Some(first), &["EXECUTE"]) && depth > 0 => match rest {
            [second, Token::Quoted(text)] => {
                is(Some(second), &["IMMEDIATE"]) && text.starts_with('\'') && reads(&unquote(text), None, depth - 1)
            }
            _ => prepared.is_some_and(|inner| reads(inner, None, depth - 1)),
        },
        _ if is(start.first(), &["EXPLAIN"]) => !is(start.get(1), &["ANALYZE"]),
        _ => is(start.first(), &["SELECT", "WITH", "VALUES", "TABLE", "(", "SHOW", "DESCRIBE", "DESC"]),
    };
    is_allowed && !calls_foreign_function(sql)
}

/// A connector's table function can pass any statement to its database. Trino's own cannot.
fn calls_foreign_function(sql: &str) -> bool {
    let mut tokens = tokens(sql).peekable();
    while let Some(token) = tokens.next() {
        if is(Some(&token), &["TABLE"]) && tokens.next_if(|next| is(Some(next), &["("])).is_some() {
            let is_built_in =
                tokens.next_if(|name| is(Some(name), &["sequence"])).is_some() && is(tokens.peek(), &["("]);
            if !is_built_in {
                return true;
            }
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn knows_reads_from_writes() {
        for sql in [
            "select 1",
            "-- INSERT\r/* DELETE */ (WITH a AS (VALUES 1) TABLE a)",
            "EXPLAIN INSERT INTO t VALUES 1",
            "SHOW CREATE TABLE t",
            "EXECUTE IMMEDIATE 'SELECT ''TABLE('', ?' USING 1",
            "SELECT * FROM TABLE(sequence(start => 1, stop => 2))",
        ] {
            assert!(is_read_only(sql, None), "{sql}");
        }
        for sql in [
            "",
            "/* SELECT */ INSERT INTO t SELECT 1",
            "/* /* */ DELETE FROM t -- */ SELECT 1",
            "--\rDROP TABLE t --\nSELECT 1",
            "EXPLAIN /**/ analyze INSERT INTO t VALUES 1",
            "EXECUTE IMMEDIATE 'INSERT INTO t VALUES (''SELECT'')'",
            "EXECUTE IMMEDIATE U&'\\0049NSERT INTO t VALUES 1'",
            "EXECUTE unknown",
            "SELECT * FROM table /**/ (pg.system.query('DELETE FROM t RETURNING 1'))",
            "SELECT * FROM TABLE(sequence.system.query('x'))",
            "SELECTED",
            "CALL system.flush()",
        ] {
            assert!(!is_read_only(sql, None), "{sql}");
        }
        assert!(
            is_read_only("EXECUTE a USING 'x'", Some("SELECT ?")) && !is_read_only("EXECUTE a", Some("DELETE FROM t"))
        );
        assert!(!is_read_only("EXECUTE IMMEDIATE 'DELETE FROM t'", Some("SELECT 1")));
    }

    proptest::proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn no_text_makes_it_panic_or_hides_a_write(noise in r#"(['"`*/ é\r\n(-]|EXECUTE |IMMEDIATE |SELECT ){0,12}"#) {
            is_read_only(&noise, Some(&noise));
            executed_name(&noise);
            assert!(!is_read_only(&format!("/*{}*/ DELETE {noise}", noise.replace('/', "")), None));
        }
    }
}
