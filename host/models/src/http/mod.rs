//! Models behind an HTTP API.

mod catalog;
mod chat_completions;
mod endpoint;
mod fault;
mod messages;
mod prompt;
#[cfg(test)]
mod properties;
mod protocol;
mod reasoning;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use async_trait::async_trait;
use serde_json::{Map, Value};
use skillwhet_core::{
    Digest, Ending, Rollout, Skill, Task, Trace,
    model::{CallError, Model, Reply, Request},
};

use crate::{ConnectError, Connection, Offer, Price, connection::flag};
use catalog::{Catalog, ToolUse};
use endpoint::Endpoint;
use fault::{Fault, Setting};
use prompt::Prompt;
pub use protocol::{Protocol, Vendor};

/// Fields that hold the skill and the task, or that change the shape of the reply.
const RESERVED_PARAMS: [&str; 4] = ["model", "messages", "system", "stream"];

/// Each call that loads a skill gets a copy of its text.
const MAX_TOOL_CALLS: usize = 100;

type Turn = (Reply, Vec<ToolUse>);

pub struct HttpModel {
    protocol: Protocol,
    name: String,
    endpoint: Endpoint,
    flag: &'static str,
    params: Map<String, Value>,
    price: Option<Price>,
    offer: Offer,
    sends_seed: AtomicBool,
    has_answered: AtomicBool,
}

impl HttpModel {
    pub fn new(
        protocol: Protocol,
        name: &str,
        connection: Connection,
    ) -> Result<Self, ConnectError> {
        let endpoint = Endpoint::new(protocol, &connection)?;
        let Connection { role, params, price, offer, .. } = connection;
        let flag = flag(role);
        // Some gateways stream unless they are told `"stream": false`.
        let is_set = |name: &&str| params.get(*name).is_some_and(|value| *value != false);
        if let Some(name) = RESERVED_PARAMS.into_iter().find(is_set) {
            return Err(ConnectError::ReservedParam { name, flag });
        }
        let sends_seed = protocol == Protocol::ChatCompletions && !params.contains_key("seed");
        Ok(Self {
            protocol,
            name: name.into(),
            endpoint,
            flag,
            params,
            price,
            offer,
            sends_seed: sends_seed.into(),
            has_answered: false.into(),
        })
    }

    async fn ask(&self, prompt: &Prompt<'_>, seed: u64) -> Result<Turn, CallError> {
        // Some servers read the seed as a signed 32-bit number.
        let seed = self.sends_seed.load(Relaxed).then_some(seed & 0x7fff_ffff);
        let mut result = self.send(prompt, seed).await;
        if seed.is_some() && result.as_ref().is_err_and(Fault::may_refuse_seed) {
            result = self.send(prompt, None).await;
            // A server that quotes the request names the seed whatever it objects to.
            if !result.as_ref().is_err_and(Fault::is_bad_request) {
                self.sends_seed.store(false, Relaxed);
            }
        }
        let (reply, uses) = result.map_err(|fault| {
            fault.classify(&Setting {
                endpoint: &self.endpoint,
                vendor: self.protocol.vendor(),
                flag: self.flag,
                params: &self.params,
                has_answered: self.has_answered.load(Relaxed),
                offered_tool: prompt.tool_schema.is_some(),
            })
        })?;
        self.has_answered.store(true, Relaxed);
        let text = reasoning::final_answer(&reply.text, reply.ending).into();
        Ok((Reply { text, ..reply }, uses))
    }

    async fn send(&self, prompt: &Prompt<'_>, seed: Option<u64>) -> Result<Turn, Fault> {
        let mut request = self.protocol.request(&self.name, prompt);
        if let Value::Object(fields) = &mut request {
            fields.insert("seed".into(), seed.into());
            let mut params = self.params.clone();
            // The choice is the model's own, and among our tools alone.
            if prompt.tool_schema.is_some() {
                params.retain(|name, _| name != "tools" && name != "tool_choice");
            }
            fields.extend(params);
            fields.retain(|_, value| !value.is_null());
        }
        let body = self.endpoint.post(&request).await?;
        let uses = self.protocol.tool_uses(&body);
        if uses.len() > MAX_TOOL_CALLS {
            return Err(Fault::TooLong(format!("{MAX_TOOL_CALLS} tool calls")));
        }
        Ok((self.protocol.reply(&body, self.price)?, uses))
    }
}

#[async_trait]
impl Model for HttpModel {
    fn identity(&self) -> Digest {
        let mut params = Value::Object(self.params.clone());
        params.sort_all_objects();
        let rivals = Vec::from_iter(self.offer.rivals.iter().map(Skill::digest));
        Digest::of_json(&(self.protocol.prefix(), &self.name, params, self.offer.force, rivals))
    }

    async fn roll_out(&self, skill: &Skill, task: &Task, seed: u64) -> Result<Rollout, CallError> {
        let (reply, trace) = if task.should_trigger.is_some() && !self.offer.force {
            let catalog = Catalog::new(skill, &self.offer.rivals);
            let (reply, uses) = self.ask(&Prompt::choice(&catalog, task)?, seed).await?;
            (reply, catalog.trace(uses))
        } else {
            (self.ask(&Prompt::rollout(skill, task)?, seed).await?.0, Trace::default())
        };
        let Reply { text, ending, usage } = reply;
        // Once the skill is loaded, the token limit has cut off nothing that matters.
        let ending = if trace.skill_loaded == Some(true) { Ending::Answered } else { ending };
        Ok(Rollout { answer: text, ending, trace, workspace: task.workspace.clone(), usage })
    }

    async fn chat(&self, request: &Request) -> Result<Reply, CallError> {
        Ok(self.ask(&Prompt::chat(request), request.seed).await?.0)
    }
}
