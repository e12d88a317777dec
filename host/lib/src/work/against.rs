//! Finding the other side of a comparison.

use std::path::{Path, PathBuf};

use skillwhet_core::Skill;
use skillwhet_files::names::RUN_MARKER;
use skillwhet_store::{Package, SkillAtRevision, skill_at};

use crate::{
    Error, Host, Inputs, Result, StoredRun,
    error::invalid,
    inputs::{Answers, read_text},
    plan::Work,
};

/// The other skill, and the eval whose rollouts stand for it, if any. A check must not pass for
/// want of finding it.
pub fn other_side(
    against: &str,
    inputs: &Inputs,
    is_check: bool,
    host: &Host,
) -> Result<(Skill, Option<PathBuf>)> {
    let (path, none) = (Path::new(against), Skill::from_text(inputs.skill.folder_name(), ""));
    if against == "none" {
        return Ok((none, None));
    }
    if path.join(RUN_MARKER).exists() {
        let run = StoredRun::open(path)?;
        let Work::Eval(_) = run.plan.work else {
            return Err(invalid!(
                "{against} is not the run of an eval; export its skill, and compare against that"
            ));
        };
        return Ok((run.folder().seed()?, Some(std::path::absolute(path)?)));
    }
    // An exported SKILL.md has any name, and stands for this package with that text.
    if path.is_file()
        && !path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(Skill::FILE))
    {
        let text = read_text(path)?;
        return Ok((inputs.skill.with_text(inputs.skill.path(), &text), None));
    }
    let answers = Answers::new(&inputs.suite, &inputs.suite_path, &inputs.skill_path);
    let Package { skill, notices } = if path.exists() {
        answers.read_version(path)?
    } else {
        let then = skill_at(&inputs.skill_path, &inputs.skill, against, &answers.in_skill)?;
        match then.ok_or_else(|| invalid!("`{against}` is not a path, a git revision or `none`"))? {
            SkillAtRevision::Found { skill, moved_from } => {
                if let Some(folder) = moved_from {
                    host.notice(&format!("in {against}, the skill is at ./{folder}"));
                }
                answers.remove_from(&skill)
            }
            SkillAtRevision::Absent { doubts } => {
                if is_check && !doubts.is_empty() {
                    return Err(Error::MaybeMoved { revision: against.into(), folders: doubts });
                }
                host.notice(&format!(
                    "the skill is new since {against}, so it is compared with no skill"
                ));
                return Ok((none, None));
            }
        }
    };
    notices.iter().for_each(|notice| host.notice(&format!("in {against}, {notice}")));
    Ok((skill, None))
}
