use skillwhet_lib::plan::Selection;

#[derive(clap::Args)]
#[command(next_help_heading = "Tasks")]
pub struct SelectionFlags {
    /// Only the tasks of these splits: `train`, `val`, `test` or `all` [default: train,val]
    #[arg(long = "split", value_name = "SPLIT,...", value_delimiter = ',', value_parser = split)]
    splits: Vec<String>,
    /// Only the tasks with one of these tags, in any letter case
    // Not named `tag`, since that key of a config file names the branch of `train`.
    #[arg(long = "tagged", alias = "tag", value_name = "TAG,...")]
    tags: Vec<String>,
    /// Only the tasks with these ids
    #[arg(long = "id", value_name = "ID,...")]
    ids: Vec<String>,
}

fn split(name: &str) -> Result<String, &'static str> {
    let name = name.trim().to_lowercase();
    Selection::is_split(&name).then_some(name).ok_or("write train, val, test or all")
}

impl From<SelectionFlags> for Selection {
    fn from(SelectionFlags { splits, tags, ids }: SelectionFlags) -> Self {
        Self { splits, tags, ids }
    }
}
