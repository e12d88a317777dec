use skillwhet_core::{Tree, text::one_line};
use wasmtime::{Result, component::Resource};

use super::bindings::files;
use crate::call::CallState;

impl files::Host for CallState {}

impl files::HostFolder for CallState {
    fn paths(&mut self, folder: Resource<Tree>) -> Result<Vec<String>> {
        Ok(self.handles.get(&folder)?.iter().map(|(path, _)| path.into()).collect())
    }

    fn read(&mut self, folder: Resource<Tree>, path: String) -> Result<Result<Vec<u8>, String>> {
        let missing = || format!("`{}` is not among this folder's files", one_line(&path, 200));
        Ok(self
            .handles
            .get(&folder)?
            .get(&path)
            .map(|file| file.bytes().into())
            .ok_or_else(missing))
    }

    fn drop(&mut self, folder: Resource<Tree>) -> Result<()> {
        self.release(folder)
    }
}
