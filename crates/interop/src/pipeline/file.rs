//! dsh-pipeline's two files: the import file, and its store with versions and runs.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};
use turnwise_engine::{
    Engine,
    api::{EntryKind, ImportedItem},
    library::{FoundFlow, FoundVersion},
    shaped,
};
use turnwise_flow::{Fault, Json, words};

use super::{
    compile::Translation,
    fields::millis,
    history::{self, OldRun},
    nodes::{Definition, Node},
};

const FORMAT: f64 = 1.0;

#[derive(Deserialize)]
struct File {
    pipelines: Vec<Pipeline>,
    runs: Option<Vec<OldRun>>,
}

#[derive(Deserialize)]
struct Pipeline {
    id: String,
    name: Option<String>,
    kind: Option<String>,
    description: Option<String>,
    tags: Option<Vec<String>>,
    nodes: Option<Vec<Node>>,
    #[serde(alias = "inputSchema")]
    input_schema: Option<Json>,
    published: Option<bool>,
    changelog: Option<String>,
    /// These two are the store's.
    versions: Option<Vec<Version>>,
    #[serde(rename = "createdAt")]
    created_at: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Version {
    version: String,
    nodes: Vec<Node>,
    input_schema: Option<Json>,
    changelog: Option<String>,
    published: Option<bool>,
    published_at: Option<String>,
    created_at: Option<String>,
}

pub fn kind(written: Option<&str>) -> EntryKind {
    if written == Some("combined") { EntryKind::Combined } else { EntryKind::Atomic }
}

impl Pipeline {
    fn found(self) -> FoundFlow {
        let id = self.id.trim().to_owned();
        let name = self.name.map(|name| name.trim().to_owned()).filter(|name| !name.is_empty());
        let translate = |nodes, schema| {
            let description = self.description.as_deref().unwrap_or_default();
            Definition::new(nodes, schema).translate(name.as_ref().unwrap_or(&id), description)
        };
        let history: Vec<FoundVersion> = (self.versions.into_iter().flatten())
            .map(|version| {
                let Translation { source, original, problems } = translate(version.nodes, version.input_schema);
                let created_at = version.created_at.as_deref().and_then(millis).unwrap_or_default();
                let published_at = version.published_at.as_deref().and_then(millis).unwrap_or(created_at);
                let published_at = (version.published == Some(true)).then_some(published_at);
                let changelog = version.changelog.unwrap_or_default();
                FoundVersion {
                    number: version.version,
                    source,
                    original,
                    problems,
                    changelog,
                    created_at,
                    published_at,
                }
            })
            .collect();
        let rank =
            |version: &&FoundVersion| (version.published_at.is_some(), version.number.parse::<semver::Version>().ok());
        let Translation { source, original, problems } = match history.iter().max_by_key(rank).cloned() {
            Some(FoundVersion { source, original, problems, .. }) => Translation { source, original, problems },
            None => {
                let nodes = self.nodes.into_iter().flatten().map(|node| Node { position: None, ..node });
                translate(nodes.collect(), self.input_schema)
            }
        };
        FoundFlow {
            id,
            name,
            description: self.description,
            tags: self.tags,
            kind: kind(self.kind.as_deref()),
            created_at: self.created_at.as_deref().and_then(millis),
            source,
            original,
            problems,
            publish: self.published == Some(true),
            changelog: self.changelog.unwrap_or_else(|| "imported".to_owned()),
            yield_to_draft: true,
            by_agent: false,
            history,
        }
    }
}

fn parse(json: &Json) -> Result<(Vec<FoundFlow>, Option<Vec<OldRun>>), Fault> {
    if let Some(newer) = json["version"].as_f64().filter(|version| *version > FORMAT) {
        let message = words!(imports.newer_pipeline_file, newer = newer.to_string(), format = FORMAT.to_string());
        return Err(Fault::new("newer-file", message));
    }
    let File { pipelines, runs } = shaped("invalid-file", json)?;
    if pipelines.is_empty() && runs.is_none() {
        return Err(Fault::new("invalid-file", words!(imports.no_pipelines)));
    }
    Ok((pipelines.into_iter().map(Pipeline::found).collect(), runs))
}

/// A store's flow is the version that a run would take.
pub fn read(json: &Json) -> Result<Vec<FoundFlow>, Fault> {
    Ok(parse(json)?.0)
}

/// The versions and runs of a store that have come in before. They stay away if they are deleted here.
#[derive(Default, Serialize, Deserialize)]
pub struct Taken(BTreeSet<String>);

impl Taken {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Removes the versions that have come in before. Returns whether anything is left to import.
    fn keep_new_versions(&mut self, flow: &mut FoundFlow) -> bool {
        let numbered = !flow.history.is_empty();
        flow.history.retain(|version| {
            let digest = Sha256::digest(json!([version.original, version.published_at]).to_string());
            self.0.insert(format!("{}@{} {:?}", flow.id, version.number, &digest[..8]))
        });
        !numbered || !flow.history.is_empty()
    }
}

pub fn import(engine: &Engine, json: &Json, by_agent: bool, taken: &mut Taken) -> Result<Vec<ImportedItem>, Fault> {
    let (mut flows, runs) = parse(json)?;
    if by_agent && flows.iter().any(|flow| !flow.history.is_empty()) {
        return Err(Fault::new("invalid-file", words!(imports.no_versions)));
    }
    let entries = engine.library.entries()?;
    let mut owners: HashMap<String, &str> = entries.iter().map(|entry| (entry.name.clone(), &*entry.id)).collect();
    // A store's flows come in whatever else is here, since nobody should have to edit that file.
    for flow in flows.iter().filter(|flow| flow.history.is_empty() && entries.iter().all(|entry| entry.id != flow.id)) {
        let name = flow.name.as_ref().unwrap_or(&flow.id);
        if owners.insert(name.clone(), &flow.id).is_some_and(|owner| owner != flow.id) {
            return Err(duplicate_name(name));
        }
    }
    for flow in &mut flows {
        flow.by_agent = by_agent;
    }
    let mut runs = history::translate(runs.filter(|_| !by_agent).unwrap_or_default(), &flows);
    flows.retain_mut(|flow| taken.keep_new_versions(flow));
    runs.retain(|stored| taken.0.insert(stored.record.run.id.clone()));
    let mut items = engine.library.import_and_report(flows)?;
    items.extend(history::keep(engine, runs)?);
    Ok(items)
}

pub fn duplicate_name(name: &str) -> Fault {
    Fault::new("name-taken", words!(imports.name_taken, name))
}
