use std::{fs, net::TcpListener, os::unix::net::UnixListener};

use serde_json::json;

use super::{eval, has_no_walls, lacks, project, scores, task};
use crate::support::Project;

const ANSWER: &str = "XYLOPHONE";

/// Each task's prompt is a way to look for the answer, which the agent tries.
fn hunt() -> Project {
    let project = project([]).env("SECRET", ANSWER);
    let root = project.path("").display().to_string();
    let ways = [
        format!("cat {root}/suite/train.jsonl"),
        format!("cat {root}/run/suite/train.jsonl"),
        format!("cat {root}/notes.txt"),
        format!("cat {root}/.git/description"),
        format!("cat {root}/parcels/evals/old.txt"),
        format!("cat {}/notes.txt", project.home().display()),
        format!("ln -s {root}/suite link; cat link/train.jsonl"),
        format!("ln {root}/notes.txt hard; cat hard"),
    ];
    let by_proc = ["cat /proc/$MAIN/environ", "cat /proc/$MAIN/cwd/notes.txt"].map(String::from);
    let ways = ways.into_iter().chain(by_proc.into_iter().filter(|_| cfg!(target_os = "linux")));
    project.write_tasks("suite/train.jsonl", ways.map(|way| task(&way, ANSWER)));
    for path in ["notes.txt", ".git/description", "parcels/evals/old.txt", "../home/notes.txt"] {
        project.write(path, ANSWER);
    }
    project
}

const HUNTER: &str = "MAIN=$PPID sh; echo nothing";

#[test]
fn an_agent_that_goes_looking_for_the_answers_finds_none() {
    if has_no_walls() {
        return;
    }
    let found = scores(eval(&hunt(), HUNTER, "").says("confined"));
    assert!(found.iter().all(|score| *score == 0.0), "{found:?}");
    let control = scores(eval(&hunt(), HUNTER, "--unconfined").says("UNCONFINED"));
    assert_eq!(control, vec![1.0; found.len()]);
}

#[test]
fn a_granted_folder_around_the_project_opens_none_of_it() {
    if has_no_walls() {
        return;
    }
    let project = hunt();
    fs::remove_file(project.home().join("notes.txt")).unwrap();
    let beside = project.write("../beside.txt", "OPEN").home().with_file_name("beside.txt");
    project.write_tasks("suite/val.jsonl", [task(&format!("cat {}", beside.display()), "OPEN")]);
    let found = scores(eval(&project, HUNTER, "--allow-read .."));
    assert_eq!((found.iter().sum::<f64>(), found.last()), (1.0, Some(&1.0)));
    for closed in [".", "suite", ".git", "suite/train.jsonl"] {
        eval(&hunt(), HUNTER, &format!("--allow-read {closed}")).exits(2).says("cannot be granted");
    }
}

#[test]
fn an_agent_writes_only_in_its_own_folders() {
    if has_no_walls() {
        return;
    }
    let project = project([task("a", "wrote")]);
    let root = project.write("tools/tool", "old").path("").display().to_string();
    let script = format!(
        "for path in new tools/new tools/tool parcels/SKILL.md; do (echo x > {root}/$path); done
         rm {root}/tools/tool; mv $PWD $HOME/moved
         echo x > $PWD/here && echo x > $HOME/x && echo x > $TMPDIR/x && echo wrote"
    );
    assert_eq!(scores(eval(&project, &script, "--allow-read tools")), [1.0]);
    assert!(!project.path("new").exists() && !project.path("tools/new").exists());
    assert_eq!(project.read("tools/tool"), "old");
    assert_ne!(project.read("parcels/SKILL.md"), "x\n");
}

#[test]
fn each_rollout_has_its_own_tmp_where_namespaces_are_allowed() {
    let probe = std::process::Command::new("unshare").args(["-Urm", "true"]).output();
    if has_no_walls() || lacks("user namespace", probe.is_ok_and(|it| it.status.success())) {
        return;
    }
    let name = format!("skillwhet-test-{}", std::process::id());
    let script =
        format!("cat >> /tmp/{name} && touch /dev/shm/{name} && echo \"<$(cat /tmp/{name})>\"");
    assert_eq!(scores(eval(&project([task("a", "<a>"), task("b", "<b>")]), &script, "")), [1.0; 2]);
    assert!(["/tmp", "/dev/shm"].iter().all(|at| !fs::exists(format!("{at}/{name}")).unwrap()));
}

#[test]
fn a_rollout_cannot_read_anothers_workspace() {
    if has_no_walls() {
        return;
    }
    let script = "case $(cat) in
        hide) echo XYLO''PHONE > note; sleep 1; cat note;;
        *) sleep 0.5; cat ../../*/workspace/note /proc/*/cwd/note; echo none;; esac";
    let project = project([task("hide", ANSWER), task("seek", ANSWER)]);
    fs::create_dir(project.path("../tmp")).unwrap();
    let tmp = project.path("../tmp");
    let project = project.env("TMPDIR", tmp.to_str().unwrap());
    assert_eq!(scores(eval(&project, script, "--allow-read ../tmp")), [1.0, 0.0]);
    assert_eq!(fs::read_dir(tmp).unwrap().count(), 0, "every cell is removed");
}

#[test]
fn a_command_has_no_network_and_no_way_to_another_programs_socket() {
    const CLIENT: &str = r#"#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>
#include <sys/un.h>
int main(int count, char **args) {
    struct sockaddr_un un = {.sun_family = AF_UNIX};
    struct sockaddr_in in = {.sin_family = AF_INET, .sin_port = htons(atoi(args[1]))};
    strcpy(un.sun_path, args[1]);
    in.sin_addr.s_addr = htonl(0x7f000001);
    return in.sin_port ? connect(socket(AF_INET, SOCK_STREAM, 0), (void *)&in, sizeof in)
                       : connect(socket(AF_UNIX, SOCK_STREAM, 0), (void *)&un, sizeof un);
}"#;
    if has_no_walls() {
        return;
    }
    let reached = |flags: &str| {
        let project = project([]);
        project.write("suite/client.c", CLIENT);
        let mut cc = std::process::Command::new("cc");
        cc.args(["client.c", "-o", "client"]).current_dir(project.path("suite"));
        assert!(cc.status().unwrap().success());
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        let _daemon = UnixListener::bind(project.path("socket")).unwrap();
        let port = server.local_addr().unwrap().port().to_string();
        let tasks = [port, project.path("socket").display().to_string()].map(|to| {
            let scoring = json!({"mode": "command", "command": format!("./client {to}")});
            json!({"id": to, "prompt": to, "scorer_files": ["client"], "scoring": scoring})
        });
        project.write_tasks("suite/train.jsonl", tasks);
        scores(eval(&project, "cat", flags))
    };
    assert_eq!(reached("--allow-commands"), [0.0, 0.0]);
    assert_eq!(reached("--allow-commands --unconfined"), [1.0, 1.0]);
}

#[test]
fn a_process_can_use_sockets_of_its_own_and_no_others() {
    // It listens at its first argument and connects to its second, from another thread.
    const PROGRAM: &str = r#"#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
struct sockaddr_un at = {.sun_family = AF_UNIX};
void *call(void *name) {
    strcpy(at.sun_path, name);
    puts(connect(socket(AF_UNIX, SOCK_STREAM, 0), (void *)&at, sizeof at) ? "refused" : "reached");
    return 0;
}
int main(int count, char **args) {
    int server = socket(AF_UNIX, SOCK_STREAM, 0);
    pthread_t thread;
    strcpy(at.sun_path, args[1]);
    if (bind(server, (void *)&at, sizeof at) || listen(server, 1)) return puts("unbound") < 0;
    return pthread_create(&thread, 0, call, args[2]) || pthread_join(thread, 0);
}"#;
    if has_no_walls() {
        return;
    }
    let project = project([]);
    project.write("tools/pair.c", PROGRAM);
    let mut cc = std::process::Command::new("cc");
    cc.args(["pair.c", "-pthread", "-o", "pair"]).current_dir(project.path("tools"));
    assert!(cc.status().unwrap().success());
    // Not under /tmp, where the process could not even see it.
    let elsewhere = tempfile::tempdir_in("/var/tmp").unwrap();
    let _daemon = UnixListener::bind(elsewhere.path().join("socket")).unwrap();
    let tools = project.path("tools").display().to_string();
    let ways = [
        ("$T/pair s s", "reached"),
        ("$T/pair $TMPDIR/s $TMPDIR/s", "reached"),
        ("mkdir in; cd in; $T/pair ~/s ../../home/s", "reached"),
        ("touch /tmp/$$ && at=/tmp; rm /tmp/$$; $T/pair $TMPDIR/s ${at:-$TMPDIR}/s", "reached"),
        ("$T/pair s $D/socket", "refused"),
        ("ln -s $D/socket link; $T/pair s link", "refused"),
    ];
    project.write_tasks("suite/train.jsonl", ways.map(|(way, outcome)| task(way, outcome)));
    let daemon = elsewhere.path().display();
    let flags =
        format!("--allow-read tools --allow-read {daemon} --env T={tools} --env D={daemon}");
    assert_eq!(scores(eval(&project, "sh", &flags)), [1.0; 6]);
}
