use super::*;

/// An eval of tasks that each need a file, which the agent writes `depth` folders down.
fn eval(tasks: usize, depth: usize, limit: &str) -> Output {
    let folder = "d/".repeat(depth);
    let scoring = json!({"mode": "files", "files": {format!("{folder}out"): {"required": "a"}}});
    let project = project((0..tasks).map(|id| task_with(id, "scoring", scoring.clone())));
    let tmp = project.path("tmp");
    fs::create_dir(&tmp).unwrap();
    let mut command =
        project.command(&format!("{EVAL} --unconfined --json --jobs {tasks} --target"));
    command.arg(format!("cmd:sleep 0.2; mkdir -p {folder}; echo a | tee {folder}out"));
    let output = under_ulimit(command.env("TMPDIR", &tmp), limit);
    assert!(tmp.read_dir().unwrap().next().is_none());
    output
}

#[test]
fn a_soft_limit_is_raised_and_a_hard_one_lowers_the_jobs() {
    for (limit, is_lowered) in [("-Sn 128", false), ("-n 128", true)] {
        let output = eval(30, 3, limit).exits(0);
        assert_eq!((&output.json()["scored"], &output.json()["hard"]), (&json!(30), &json!(1.0)));
        assert_eq!(output.stderr.contains("ulimit -n"), is_lowered, "{}", output.stderr);
    }
}

#[test]
fn a_workspace_that_is_read_only_in_part_has_no_score() {
    // The walk holds each folder that it is in, so at some depth the last descriptor goes.
    let outputs = [40, 41].map(|limit| eval(1, 60, &format!("-n {limit}")));
    for output in outputs {
        assert_eq!(output.exits(3).says("Too many open files").json()["scored"], 0);
    }
}
