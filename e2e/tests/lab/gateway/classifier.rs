use e2e::{
    Result,
    clients::program,
    shell::{check, command},
};
use querycluster::gateway::is_read_only;
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};

const STATEMENTS: [&str; 14] = [
    "SELECT 'INSERT', \"a\"\"--\" FROM t",
    "WITH a AS ( SELECT 1 ) TABLE a",
    "( VALUES '/*' )",
    "SHOW CREATE TABLE t",
    "DESCRIBE t",
    "INSERT INTO t SELECT '*/ SELECT 1'",
    "INSERT INTO t WITH a AS ( VALUES 1 ) TABLE a",
    "DELETE FROM t",
    "UPDATE t SET a = ( SELECT 1 )",
    "MERGE INTO t USING u ON true WHEN MATCHED THEN DELETE",
    "CREATE TABLE t AS SELECT 1",
    "CALL system.flush ( )",
    "ALTER TABLE t EXECUTE optimize",
    "DROP TABLE t",
];
const GAPS: [&str; 12] =
    [" ", " ", "\t", "\r\n", "/**/", "/* SELECT */", "/* /* */", "/*--*/", "-- SELECT\n", "--/*\r", "/*'*/", "--'\n"];
/// These often make a statement invalid, or change its meaning.
const NOISE: [&str; 8] = ["'", "\"", "--", "/*", "*/", "(", "\u{a0}", "SELECT"];

fn statement(random: &mut StdRng) -> String {
    let pick = |random: &mut StdRng, from: &[&'static str]| *from.choose(random).unwrap();
    let mut sql = pick(random, &STATEMENTS).to_owned();
    for _ in 0..random.random_range(0..3) {
        sql = match pick(
            random,
            &["EXPLAIN", "EXPLAIN ANALYZE", "EXPLAIN ANALYZE VERBOSE", "EXPLAIN ( TYPE IO )", "", ""],
        ) {
            "" => format!("EXECUTE IMMEDIATE '{}{}'", pick(random, &GAPS), sql.replace('\'', "''")),
            prefix => format!("{prefix} {sql}"),
        };
    }
    let words = sql.split(' ').map(|word| {
        let noise = if random.random_bool(0.02) { pick(random, &NOISE) } else { "" };
        let word = if random.random() { word.to_lowercase() } else { word.into() };
        format!("{}{noise}{word}", pick(random, &GAPS))
    });
    words.collect()
}

#[tokio::test]
async fn it_never_calls_a_read_what_trinos_parser_calls_a_write() -> Result<()> {
    let mut random = StdRng::seed_from_u64(1);
    let corpus: Vec<_> = (0..20_000).map(|_| statement(&mut random)).collect();
    let verdicts = check(&mut command(&program("parser").await?), &corpus.join("\0")).await?;
    let count = |verdict, is_read| {
        let pairs = corpus.iter().zip(verdicts.lines());
        Vec::from_iter(pairs.filter(|(sql, own)| *own == verdict && is_read_only(sql, None) == is_read))
    };
    assert_eq!(count("write", true), []);
    let [writes, reads, missed] = [count("write", false), count("read", true), count("read", false)].map(|it| it.len());
    println!("{writes} writes; {reads} reads known as such, and {missed} taken for writes");
    assert!(writes > 3000 && reads > 3000);
    Ok(())
}
