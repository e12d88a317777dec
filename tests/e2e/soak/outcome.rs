//! All that a finished run leaves its user, in a form that two runs can be compared by.

use std::{collections::BTreeMap, process::Command};

use git2::{ObjectType, Oid, Repository, TreeWalkMode};
use serde_json::Value;

use super::user::User;
use crate::support::Output;

/// Texts by what they show.
pub struct Outcome(BTreeMap<&'static str, String>);

impl Outcome {
    /// `end` is from the run's last process.
    pub fn of(end: &Output, user: &User) -> Self {
        let project = &user.project;
        let mut texts = BTreeMap::from([
            ("exit code", format!("{:?}", end.code)),
            ("result", without_losses(&end.stdout, user)),
        ]);
        if user.schedule.job == "train" {
            project.run("export run --out exported.md").exits(0);
            texts.insert("exported skill", project.read("exported.md"));
            texts.insert(
                "status",
                without_losses(&project.run("status run --json").exits(0).stdout, user),
            );
            let table = std::fs::read_to_string(project.path("run/results.tsv"));
            texts.insert("results.tsv", table.unwrap_or_default());

            let repository = Repository::open(user.repository()).unwrap();
            assert_sound(&repository, user);
            let (refs, commits) = refs(&repository);
            assert!(refs.contains("heads/train/parcels/t"), "the branch is elsewhere\n{user}");
            texts.insert("refs", refs);
            for (id, content) in commits {
                texts.values_mut().for_each(|text| *text = text.replace(&id.to_string(), &content));
            }
        }
        let root = project.path("").canonicalize().unwrap().display().to_string();
        texts.values_mut().for_each(|text| *text = text.replace(&root, "PROJECT"));
        Self(texts)
    }

    pub fn assert_is(&self, calm: &Self, user: &User) {
        for ((what, text), expected) in self.0.iter().zip(calm.0.values()) {
            let differing = text.lines().zip(expected.lines()).find(|(ours, calm)| ours != calm);
            assert!(text == expected, "{what} differs from the calm run's: {differing:#?}\n{user}");
        }
    }
}

/// What a run spends must differ by the calls that it lost, and by no others.
fn without_losses(json: &str, user: &User) -> String {
    if !user.schedule.loses_calls {
        return json.into();
    }
    let mut document: Value = serde_json::from_str(json).unwrap();
    let count = |name| document["spend"][name].as_u64();
    document["spend"] = (count("calls").unwrap() - count("lost_calls").unwrap_or(0)).into();
    format!("{document:#}")
}

/// Every ref with its history, and each commit's history by its id. An id depends on the time, so
/// a commit stands here as its tree and message, followed by those of its ancestors.
fn refs(repository: &Repository) -> (String, BTreeMap<Oid, String>) {
    let (mut lines, mut commits) = (Vec::new(), BTreeMap::new());
    for reference in repository.references().unwrap().map(Result::unwrap) {
        let tip = reference.peel_to_commit().unwrap();
        let history = std::iter::successors(Some(tip.clone()), |commit| commit.parent(0).ok())
            .map(|commit| format!("{} {:?} ", commit.tree_id(), commit.message().unwrap()))
            .collect::<String>();
        let name = reference.name().unwrap().replace(&tip.id().to_string(), "");
        lines.push(format!("{name} {history}"));
        commits.insert(tip.id(), history);
    }
    // A commit that a kill kept from the journal is made again, and may differ in its time.
    lines.sort();
    lines.dedup();
    (lines.join("\n"), commits)
}

/// Every object has the content that its id says, and names only objects that exist.
fn assert_sound(repository: &Repository, user: &User) {
    let objects = repository.odb().unwrap();
    let is_whole = |id: Oid| match objects.read(id).map(|object| object.kind()) {
        Ok(ObjectType::Commit) => repository.find_commit(id).is_ok_and(|commit| {
            commit.parent_ids().chain([commit.tree_id()]).all(|id| objects.exists(id))
        }),
        Ok(ObjectType::Tree) => repository.find_tree(id).is_ok_and(|tree| {
            let found = |_: &str, entry: &git2::TreeEntry| -i32::from(!objects.exists(entry.id()));
            tree.walk(TreeWalkMode::PreOrder, found).is_ok()
        }),
        kind => kind.is_ok(),
    };
    assert!(objects.foreach(|id| is_whole(*id)).is_ok(), "an object is damaged\n{user}");

    // Git itself also reads the reflogs, where it is installed.
    let mut fsck = Command::new("git");
    fsck.arg("--git-dir").arg(repository.path()).args(["fsck", "--strict", "--no-dangling"]);
    if let Ok(end) = fsck.output() {
        assert!(end.status.success(), "{}{user}", String::from_utf8_lossy(&end.stderr));
    }
}
