//! What a review gate takes from DSH's kanban board: the ticket under review, and what its last review found.

use turnwise_flow::{Agent, Fault, Json, Scope, Value, template};

/// How every failed review begins in Chinese. The board finds the previous review by these words.
pub const FAILED: &str = "评审未通过";

/// The kanban ticket in a run's input, under its present name or its older one.
fn ticket_field<'a>(input: &'a Json, field: &str) -> Option<&'a Json> {
    ["ticket", "card"].iter().find_map(|name| input[name].get(field))
}

/// As much of a run's input as says what is under review.
pub fn tickets_in(input: &Value) -> Result<Json, Fault> {
    let picked = template::pick(input, &["ticket?".into(), "card?".into()], &Scope::default(), None)?;
    Value::object(picked.values).into_json()
}

/// The ticket under review: the one in the run's input, or else the step's own.
pub(crate) fn ticket_id(agent: &Agent, scope: &Scope) -> Result<Option<String>, Fault> {
    let id = match (given_ticket(&tickets_in(&scope.input)?), &agent.ticket) {
        (None, Some(own)) => Some(template::strict(own, scope)?.trim().to_owned()),
        (given, _) => given,
    };
    Ok(id.filter(|id| !id.is_empty()))
}

/// The ticket that a run's input names.
pub fn given_ticket(input: &Json) -> Option<String> {
    ticket_field(input, "id").and_then(Json::as_str).map(str::trim).filter(|id| !id.is_empty()).map(str::to_owned)
}

/// The reviewer's task, after what to review and what the last review found.
pub(crate) fn brief(task: &str, input: &Json, ticket: Option<&Json>) -> String {
    let refs = ticket_field(input, "refs").and_then(Json::as_array).map_or(&[][..], Vec::as_slice);
    let labels =
        [("local-repo", "local-repo="), ("github-repo", "repo="), ("github-branch", "branch="), ("github-mr", "mr=#")];
    let targets: Vec<String> = labels
        .iter()
        .filter_map(|(kind, label)| {
            let id = refs.iter().find(|link| link["kind"] == *kind)?.get("externalId")?;
            Some(format!("{label}{}", template::print(id)))
        })
        .collect();
    let comments = ticket.and_then(|ticket| ticket["comments"].as_array()).map_or(&[][..], Vec::as_slice);
    let previous =
        comments.iter().rev().filter_map(|comment| comment["text"].as_str()).find(|text| text.contains(FAILED));

    let mut brief = String::new();
    if !targets.is_empty() {
        brief += &format!("【评审对象】{}\n", targets.join(" "));
    }
    if let Some(previous) = previous {
        brief += &format!("【上一轮评审意见：请逐条确认是否已经解决】\n{previous}\n\n【本轮评审任务】\n");
    }
    brief + task
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use turnwise_flow::{Language, review};

    use super::*;

    #[test]
    fn a_reviewer_gets_the_target_and_the_previous_review() {
        let refs =
            json!([{ "kind": "github-mr", "externalId": "7" }, { "kind": "github-repo", "externalId": "acme/app" }]);
        let input = json!({ "card": { "refs": refs } });
        assert_eq!(brief("Check", &input, None), "【评审对象】repo=acme/app mr=#7\nCheck");
        let ticket =
            json!({ "comments": [{ "text": "评审未通过：old" }, { "text": "评审未通过：new" }, { "text": "thanks" }] });
        let brief = brief("Check", &input, Some(&ticket));
        assert!(brief.starts_with("【评审对象】") && brief.ends_with("评审未通过：new\n\n【本轮评审任务】\nCheck"));
    }

    #[test]
    fn the_ticket_in_the_input_goes_before_the_steps_own() {
        let agent = Agent { ticket: Some("{input.other}".into()), ..Agent::default() };
        let id = |input: Json| ticket_id(&agent, &Scope { input: input.into(), ..Scope::default() });
        assert_eq!(id(json!({ "card": { "id": "t1" }, "other": "t2" })).unwrap().unwrap(), "t1");
        assert_eq!(id(json!({ "other": "t2" })).unwrap().unwrap(), "t2");
        assert_eq!(id(json!({})).unwrap_err().code, "missing-value");
    }

    #[test]
    fn a_failed_review_begins_with_the_words_that_the_board_looks_for() {
        let sent_back = review::read(r#"REVIEW_VERDICT: {"ok": false}"#).unwrap().fault().unwrap();
        for fault in [sent_back, review::read("fine").unwrap_err()] {
            assert!(fault.message.in_language(Language::Chinese).starts_with(FAILED));
        }
    }
}
