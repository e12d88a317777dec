//! The scorer of mode `rubric` is too large to embed, so the binary carries its Python source and
//! builds it when it is first needed.

use skillwhet_sdk_sources::{Files, embed};

pub const FILES: Files = embed!(
    "python",
    [
        "plugin.py",
        "skillwhet_rubric/__init__.py",
        "skillwhet_rubric/databases.py",
        "skillwhet_rubric/modules.py",
        "skillwhet_rubric/refusals.py",
        "skillwhet_rubric/sql_time.py",
        "skillwhet_rubric/verdict.py",
        "skillwhet_rubric/zones.py",
    ]
);
