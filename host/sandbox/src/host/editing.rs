use std::sync::Arc;

use skillwhet_core::{Check, Receipt, plugin::Proposal};
use wasmtime::{Result, component::Resource};

use super::{
    ParsedSkill,
    bindings::{editing, scoring},
};
use crate::call::CallState;

pub type SharedProposal = Arc<Proposal>;

pub struct ReceiptAt(Arc<[Receipt]>, usize);

impl ReceiptAt {
    fn get(&self) -> &Receipt {
        &self.0[self.1]
    }
}

impl editing::Host for CallState {}

impl editing::HostProposal for CallState {
    fn train_tasks_with(
        &mut self,
        proposal: Resource<SharedProposal>,
        text: String,
    ) -> Result<u32> {
        Ok(self.handles.get(&proposal)?.train.tasks_with(&text).try_into()?)
    }

    fn op(&mut self, proposal: Resource<SharedProposal>) -> Result<String> {
        Ok(self.handles.get(&proposal)?.edit.op.name().into())
    }

    fn file(&mut self, proposal: Resource<SharedProposal>) -> Result<String> {
        Ok(self.handles.get(&proposal)?.file.clone())
    }

    fn target(&mut self, proposal: Resource<SharedProposal>) -> Result<Option<String>> {
        Ok(self.handles.get(&proposal)?.edit.op.target().map(Into::into))
    }

    fn content(&mut self, proposal: Resource<SharedProposal>) -> Result<Option<String>> {
        Ok(self.handles.get(&proposal)?.edit.op.content().map(Into::into))
    }

    fn applied_before(&mut self, proposal: Resource<SharedProposal>) -> Result<u32> {
        Ok(self.handles.get(&proposal)?.applied_before)
    }

    fn seed(&mut self, proposal: Resource<SharedProposal>) -> Result<Resource<ParsedSkill>> {
        Ok(self.handles.push(ParsedSkill::new(&self.handles.get(&proposal)?.seed))?)
    }

    fn draft(&mut self, proposal: Resource<SharedProposal>) -> Result<Resource<ParsedSkill>> {
        Ok(self.handles.push(ParsedSkill::new(&self.handles.get(&proposal)?.draft))?)
    }

    fn before(&mut self, proposal: Resource<SharedProposal>) -> Result<Resource<ParsedSkill>> {
        Ok(self.handles.push(ParsedSkill::new(&self.handles.get(&proposal)?.before))?)
    }

    fn after(&mut self, proposal: Resource<SharedProposal>) -> Result<Resource<ParsedSkill>> {
        Ok(self.handles.push(ParsedSkill::new(&self.handles.get(&proposal)?.after))?)
    }

    fn receipts(&mut self, proposal: Resource<SharedProposal>) -> Result<Vec<Resource<ReceiptAt>>> {
        let receipts = self.handles.get(&proposal)?.receipts.clone();
        let indices = 0..receipts.len();
        indices.map(|index| Ok(self.handles.push(ReceiptAt(receipts.clone(), index))?)).collect()
    }

    fn limits(&mut self, proposal: Resource<SharedProposal>) -> Result<String> {
        Ok(serde_json::to_string(&self.handles.get(&proposal)?.limits)?)
    }

    fn drop(&mut self, proposal: Resource<SharedProposal>) -> Result<()> {
        self.release(proposal)
    }
}

impl editing::HostReceipt for CallState {
    fn task_id(&mut self, receipt: Resource<ReceiptAt>) -> Result<String> {
        Ok(self.handles.get(&receipt)?.get().task.id.clone())
    }

    fn prompt(&mut self, receipt: Resource<ReceiptAt>) -> Result<String> {
        Ok(self.handles.get(&receipt)?.get().task.prompt.clone())
    }

    fn task_fields(&mut self, receipt: Resource<ReceiptAt>) -> Result<String> {
        Ok(serde_json::to_string(&self.handles.get(&receipt)?.get().task.fields)?)
    }

    fn reply(&mut self, receipt: Resource<ReceiptAt>) -> Result<String> {
        Ok(self.handles.get(&receipt)?.get().reply.clone())
    }

    fn failed_checks(&mut self, receipt: Resource<ReceiptAt>) -> Result<Vec<scoring::Check>> {
        let lower = |Check { name, passed, feedback }| scoring::Check { name, passed, feedback };
        Ok(self.handles.get(&receipt)?.get().failed_checks.iter().cloned().map(lower).collect())
    }

    fn drop(&mut self, receipt: Resource<ReceiptAt>) -> Result<()> {
        self.release(receipt)
    }
}
