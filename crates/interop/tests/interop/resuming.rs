//! An agent mends the pipeline of a run that it started, and has that run go on.

use serde_json::json;
use turnwise_engine::api::{AnswerCheckpoint, GetRunData, PauseRun, WaitForRun};
use turnwise_flow::Json;
use turnwise_machine::record::RunState;

use crate::support::Rig;

struct Pipeline {
    rig: Rig,
    id: Json,
}

impl Pipeline {
    async fn new(flow: &str) -> Self {
        let rig = Rig::new();
        let id = rig.tool("create", json!({ "name": "Mended" })).await["pipeline_id"].take();
        let pipeline = Self { rig, id };
        pipeline.update(flow).await;
        pipeline
    }

    async fn update(&self, flow: &str) {
        assert_eq!(self.rig.tool("update", json!({ "pipeline_id": self.id, "flow": flow })).await["changed"], true);
    }

    /// Gives the run's id, or why it was refused.
    async fn run(&self, resume: Option<&str>, inputs: Json) -> Result<String, String> {
        let reply =
            self.rig.try_tool("run", json!({ "pipeline_id": self.id, "resume": resume, "inputs": inputs })).await;
        reply.map(|reply| reply["run_id"].as_str().unwrap().to_owned()).map_err(|fault| fault.message.to_string())
    }

    async fn output(&self, run: &str) -> Json {
        json!(self.rig.engine.call(WaitForRun { id: run.into() }).await.unwrap().output)
    }
}

const FIRST: &str = "{ id: a, kind: transform, template: kept }";
const LAST: &str = "{ id: c, kind: transform, template: '{up.a.output} {input.word}' }";

#[tokio::test]
async fn a_failed_run_goes_on_under_the_mended_pipeline_and_is_asked_for_its_new_input() {
    let pipeline = Pipeline::new(&format!("steps: [{FIRST}, {{ id: b, kind: fail }}]")).await;
    let run = pipeline.run(None, json!({})).await.unwrap();
    assert_eq!(pipeline.output(&run).await, Json::Null);

    pipeline.update(&format!("steps: [{}, {LAST}]", FIRST.replace("kept", "again"))).await;
    assert!(pipeline.run(Some(&run), json!({})).await.unwrap_err().contains("input `word` is required"));
    assert_eq!(pipeline.run(Some(&run), json!({ "word": "new" })).await, Ok(run.clone()));
    assert_eq!(pipeline.output(&run).await["output"], "kept new");
}

#[tokio::test]
async fn a_waiting_run_takes_the_edit_but_its_checkpoint_and_a_pause_are_left_to_a_person() {
    let asks = format!("{FIRST}, {{ id: b, kind: checkpoint }}");
    let pipeline = Pipeline::new(&format!("steps: [{asks}]")).await;
    let engine = &pipeline.rig.engine;
    let [run, paused] = [pipeline.run(None, json!({})).await.unwrap(), pipeline.run(None, json!({})).await.unwrap()];
    while engine.call(GetRunData { id: run.clone() }).await.unwrap().run.state != RunState::Waiting {
        tokio::task::yield_now().await;
    }
    engine.call(PauseRun { id: paused.clone() }).await.unwrap();
    let word = json!({ "word": "new" });

    pipeline.update(&format!("steps: [{FIRST}, {LAST}]")).await;
    assert!(pipeline.run(Some(&run), word.clone()).await.unwrap_err().contains("is at work"));
    assert!(pipeline.run(Some(&paused), word.clone()).await.unwrap_err().contains("only a person"));

    pipeline.update(&format!("steps: [{asks}, {LAST}]")).await;
    pipeline.run(Some(&run), word).await.unwrap();
    engine.call(AnswerCheckpoint { id: run.clone(), visit: 1, approve: true, values: None }).await.unwrap();
    assert_eq!(pipeline.output(&run).await["output"], "kept new");
}

#[tokio::test]
async fn a_run_that_someone_else_started_is_not_the_agents_to_change() {
    let pipeline = Pipeline::new("steps: [{ kind: fail }]").await;
    let body = json!({ "pipeline_id": pipeline.id }).to_string();
    let run = pipeline.rig.route("POST", "/pipeline-api/run", &body).await.1["run_id"].take();
    assert!(pipeline.run(run.as_str(), json!({})).await.unwrap_err().contains("that you started"));
}
