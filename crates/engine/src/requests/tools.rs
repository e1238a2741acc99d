//! The tools that agents get: `agent_message`, and those that the translator adds. None can answer a checkpoint.

use serde::Deserialize;
use serde_json::json;
use turnwise_flow::{Fault, Json, Map, Words, words};

use crate::{
    Engine, Handler, Topic,
    api::{CallTool, ListTools, Rival, SendMessage, Tool},
    shaped,
};

const AGENT_MESSAGE: &str = "agent_message";

fn agent_message() -> Tool {
    let description = "Send a message to any agent in your agent tree. It returns at once. The message is stored and \
                       delivered in order, and you are told if that fails, so never send it again.";
    let properties = json!({
        "agent_id": { "type": "string", "description": "An agent's id, `parent` or `root`." },
        "message": { "type": "string" },
    });
    Tool {
        name: AGENT_MESSAGE.into(),
        description: description.into(),
        parameters: json!({ "type": "object", "properties": properties, "required": ["agent_id", "message"] }),
        changes_library: false,
    }
}

fn offered(engine: &Engine) -> Vec<Tool> {
    let mut tools = engine.translator().map(|translator| translator.tools(engine)).unwrap_or_default();
    // That plugin has a tool of the same name.
    if !engine.dsh.has_rival(Rival::ThreeLevelAgent) {
        tools.push(agent_message());
    }
    tools
}

impl Handler for ListTools {
    const TOPICS: &[Topic] = &[Topic::Status];

    async fn handle(self, engine: &Engine) -> Result<Vec<Tool>, Fault> {
        Ok(offered(engine))
    }
}

impl Handler for CallTool {
    async fn handle(self, engine: &Engine) -> Result<Json, Fault> {
        let Some(tool) = offered(engine).into_iter().find(|tool| tool.name == self.name) else {
            return Err(Fault::new("unknown-tool", words!(requests.unknown_tool, name = self.name)));
        };
        check_arguments(&tool, &self.args).map_err(|why| invalid_arguments(&tool.name, why))?;
        match engine.translator() {
            Some(translator) if self.name != AGENT_MESSAGE => translator.call_tool(engine, self).await,
            _ => send_message(engine, self).await,
        }
    }
}

fn invalid_arguments(tool: &str, why: Words) -> Fault {
    Fault::new("invalid-arguments", why.within(tool))
}

fn check_arguments(tool: &Tool, args: &Json) -> Result<(), Words> {
    let mut required = tool.parameters["required"].as_array().into_iter().flatten().filter_map(Json::as_str);
    if let Some(missing) = required.find(|name| args[name].is_null()) {
        return Err(words!(requests.argument_required, missing));
    }
    let known = names(&tool.parameters["properties"]);
    match names(args).into_iter().find(|name| !known.contains(name)) {
        Some(odd) => Err(words!(requests.unknown_argument, odd, known = json!(known).to_string())),
        None => Ok(()),
    }
}

fn names(object: &Json) -> Vec<&String> {
    object.as_object().into_iter().flat_map(Map::keys).collect()
}

async fn send_message(engine: &Engine, call: CallTool) -> Result<Json, Fault> {
    #[derive(Deserialize)]
    struct Message {
        agent_id: String,
        message: String,
    }
    let Message { agent_id: to, message: text } =
        shaped("invalid-arguments", &call.args).map_err(|fault| fault.within(AGENT_MESSAGE))?;
    let no_caller = || Fault::new("no-session", words!(requests.only_agents_send, agent_message = AGENT_MESSAGE));
    let letter = engine.call(SendMessage { from: call.caller.ok_or_else(no_caller)?, to, text }).await?;
    Ok(json!({ "messageId": letter.id, "target": letter.to, "status": "queued" }))
}
