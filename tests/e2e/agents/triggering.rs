use serde_json::{Value, json};

use super::{EVAL, eval, project, run, scores, task, with_claude};
use crate::support::world;

fn wanted(id: &str, should_trigger: bool) -> Value {
    json!({"id": id, "prompt": id, "should_trigger": should_trigger})
}

#[test]
fn a_load_counts_by_its_exact_name_and_ends_the_rollout() {
    let script = "case $input in
        *late*) tool Read; tool Bash; tool Skill parcels; sleep 600;;
        *similar*) tool Skill parcels-tools; answer done;;
        *busy*) while :; do tool Read; done;;
        *global*) ls ~/.claude/skills || { grep -q short .claude/skills/parcels/SKILL.md && tool Skill parcels; }; answer done;;
        *silent*) tool Bash; sleep 600;;
        *) answer OK;; esac";
    let tasks =
        [("late", true), ("similar", true), ("busy", false), ("global", true), ("silent", false)];
    let project = with_claude(project(tasks.map(|(id, yes)| wanted(id, yes))), script);
    project.write("../home/.claude/skills/parcels/SKILL.md", "An older copy.");
    let output = run(&project, &format!("{EVAL} --target claude --timeout 3s --jobs 5"));
    assert_eq!(scores(output), [1.0, 0.0, 1.0, 1.0, 0.0]);
}

#[test]
fn rivals_are_installed_and_kept_with_the_run() {
    let project = project(["a", "b"].map(|id| task(id, "<letters parcels>")));
    project.write("rival/SKILL.md", world::SKILL.replace("parcels", "letters"));
    let script = "echo \"<$(ls $SKILL_DIR/.. | xargs)>\"";
    eval(&project, script, "--rival parcels").exits(2).says("two skills would be named");
    eval(&project, script, "--rival rival --max-calls 1").exits(0).says("cannot show whether");
    std::fs::remove_dir_all(project.path("rival")).unwrap();
    run(&project, "resume run --force-skill").exits(2).says("start a new run");
    assert_eq!(scores(run(&project, "resume run --max-calls 2 --json")), [1.0; 2]);
}

#[test]
fn a_forced_skill_is_in_the_prompt_and_its_triggering_is_not_scored() {
    let mut both = wanted("both", true);
    let checks = [json!({"mode": "trigger"}), task("", "Keep each label short")["scoring"].take()];
    both["scoring"] = json!({"mode": "all", "checks": checks});
    let project = project([wanted("only", true), both]);
    eval(&project, "cat", "").exits(2).says("cannot show");
    assert_eq!(scores(eval(&project, "cat", "--force-skill").says("leaves out")), [1.0]);
}

#[test]
fn a_forced_rollout_with_no_tool_call_is_scored() {
    let task = |id| json!({"id": id, "prompt": id, "should_trigger": true, "scoring": {"mode": "tools", "used": "shell"}});
    let script = "case $input in *diligent*) tool Bash;; esac; answer done";
    let project = with_claude(project(["diligent", "lazy"].map(task)), script);
    assert_eq!(scores(run(&project, &format!("{EVAL} --target claude --force-skill"))), [1.0, 0.0]);
}

#[test]
fn a_skill_that_only_a_user_may_load_is_named_in_the_prompt() {
    let manual = world::SKILL.replacen("---\n", "---\ndisable-model-invocation: true\n", 1);
    let script = r#"case $input in *'[{"text":"/parcels '*'"text"}]'*) answer named;; *) answer plain;; esac"#;
    let mut other = task("other", "plain");
    other["should_trigger"] = false.into();
    let tasks = [task("a", "named"), other, wanted("/parcels b", true)];
    let project = with_claude(project(tasks), script);
    project.write("parcels/SKILL.md", manual);
    let eval = format!("{EVAL} --target claude");
    project.write_tasks("suite/val.jsonl", [wanted("c", true)]);
    run(&project, &eval).exits(2).says("`disable-model-invocation` keeps claude from choosing");
    std::fs::remove_file(project.path("suite/val.jsonl")).unwrap();
    assert_eq!(scores(run(&project, &eval)), [1.0; 3]);
}

#[test]
fn a_forced_skill_has_its_placeholders_filled() {
    let script = "case $input in *'Run .claude/skills/parcels/go on box.'*) answer filled;; esac";
    let project = with_claude(project([task("box", "filled")]), script);
    let body = "Run ${CLAUDE_SKILL_DIR}/go on $ARGUMENTS.";
    project.write("parcels/SKILL.md", [world::SKILL, body].concat());
    assert_eq!(scores(run(&project, &format!("{EVAL} --target claude --force-skill"))), [1.0]);
}

#[test]
fn reading_the_installed_file_is_a_load() {
    let script = r#"case $input in *read*) tool=Read;; *) tool=Glob;; esac
        echo '{"type":"assistant","message":{"content":[{"type":"tool_use","id":"1","name":"'$tool'","input":{"path":"'$PWD'/.claude/skills/parcels/SKILL.md"}}]}}'
        answer done"#;
    let project = with_claude(project([wanted("read", true), wanted("list", false)]), script);
    assert_eq!(scores(run(&project, &format!("{EVAL} --target claude"))), [1.0; 2]);
}
