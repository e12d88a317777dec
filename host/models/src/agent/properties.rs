//! What holds of any bytes that an agent prints.

use skillwhet_core::{
    Skill,
    model::{Role, Spend},
};

use super::{Cli, fault, loading::SkillUnderTest, stream::Stream, transcript::Transcript};

fn check_stream(cli: &'static Cli, bytes: &[u8], piece: usize) {
    let read = |piece: usize| {
        let mut stream =
            Stream::new(cli, SkillUnderTest::new("", &Skill::from_text("a", "a"), false), true);
        _ = bytes.chunks(piece.max(1)).try_for_each(|bytes| stream.push(bytes));
        stream.end()
    };
    let (whole, pieced) = (read(bytes.len()), read(piece));
    let usage = |it: &Transcript| it.tokens.usage(it.cost, None);
    assert_eq!(
        (&whole.answer, &whole.tool_calls, usage(&whole), whole.ending),
        (&pieced.answer, &pieced.tool_calls, usage(&pieced), pieced.ending),
    );
    // A run adds these up, and its journal holds signed numbers.
    let mut spend = Spend::default();
    (0..1000).for_each(|_| spend.add(Role::Target, usage(&whole)));
    assert!(i64::try_from(spend.input_tokens.max(spend.output_tokens)).is_ok());
    assert!(spend.known_cost.is_finite() && spend.known_cost >= 0.0);
    fault::is_notice(&whole.answer);
    if let Some(failure) = whole.failure {
        let message = fault::classify(
            "agent",
            skillwhet_core::model::Role::Target,
            &failure,
            whole.resets_in,
        )
        .to_string();
        assert!(!message.contains(char::is_control), "{message:?}");
    }
}

/// Events of each agent, with `#` for a number and `$` for a text.
const EVENTS: &[&str] = &[
    r#"{"type":"assistant","message":{"content":[{"type":"tool_use","id":#,"name":"Skill","input":{"skill":$}}]}}"#,
    r#"{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":#,"content":$}]}}"#,
    r#"{"type":"result","result":$,"total_cost_usd":#,"usage":{"input_tokens":#,"output_tokens":#}}"#,
    r#"{"type":"result","is_error":true,"result":$,"api_error_status":#,"error":{"message":$}}"#,
    r#"{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":#}}"#,
    r#"{"type":"item.completed","item":{"id":#,"type":"command_execution","command":"cat a/SKILL.md","aggregated_output":$}}"#,
    r#"{"type":"turn.completed","usage":{"input_tokens":#,"output_tokens":#}}"#,
    r#"{"type":"turn.failed","error":{"message":$}}"#,
    r#"{"type":"message","role":"assistant","content":$}"#,
    r#"{"type":"result","status":"success","stats":{"input_tokens":#}}"#,
    r#"{"type":"text","part":{"text":$}}"#,
    r#"{"type":"step_finish","part":{"cost":#,"tokens":{"input":#,"output":#}}}"#,
    r#"{"type":"error","error":{"data":{"statusCode":#,"message":$}}}"#,
    r#"{"type":$"#,
];

proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn a_stream_is_read_alike_in_any_pieces_and_can_be_paid_for(
        events in proptest::collection::vec((
            proptest::sample::select(EVENTS),
            "0|7|429|-1|0\\.5|1e308|18446744073709551615|null",
            r#""(é|a|name: a|status 401|\\n|\\u001b){0,4}"|\[\]"#,
        ), 0..6),
        piece in 1..40usize,
    ) {
        let line = |(event, number, text): &(&str, String, String)| {
            event.replace('#', number).replace('$', text) + "\n"
        };
        let stream = String::from_iter(events.iter().map(line));
        Cli::ALL.into_iter().for_each(|cli| check_stream(cli, stream.as_bytes(), piece));
    }
}
