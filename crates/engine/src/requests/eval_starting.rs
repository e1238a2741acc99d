//! Starting an eval: everything is checked, and then its runs are started as one batch.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

use serde_json::json;
use turnwise_flow::{Budget, Fault, Json, Map, Route, Value, Words, limits, words};
use turnwise_machine::record::{Batch, Caching, Plan, Run, RunRecord, StoredRun};

use super::{
    batches,
    inputs::Inputs,
    preflight::{check_plan, check_prices, check_targets},
    starting::{WaitsFor, launch, prepare},
};
use crate::{
    Engine, Handler,
    api::{Eval, EvalCase, GetDefaults, Grading, ListInputs, StartEval, StartRuns},
    evals::{
        harness::Harness,
        trials::MOST_TRIALS,
        variants::{self, Variation},
    },
    ids::random_id,
};

const MOST_REPEATS: usize = 100;

fn refusal(why: Words) -> Fault {
    Fault::new("invalid-eval", why)
}

impl Handler for StartEval {
    async fn handle(self, engine: &Engine) -> Result<Vec<Run>, Fault> {
        let mut plan = Arc::new(engine.library.plan(&self.target, self.cwd.as_deref())?);
        engine.library.settle_queues(&mut plan, self.local == Some(true))?;
        let taken = engine.call(ListInputs { target: self.target.clone(), cwd: self.cwd.clone(), from: None }).await?;
        let variations = variants::combine(&self.vary, &plan, &taken)?;
        let repeat = self.repeat.unwrap_or(1);
        self.check_size(repeat, variations.len())?;
        let inputs = self.inputs(&plan, &variations)?;
        let grading = self.settled_grading(engine).await?;
        let plans = self.plans(&plan, &variations, &grading)?;

        let like = self.first_run(engine, &variations[0]).await?;
        for plan in &plans {
            check_plan(engine, &like.run, plan)?;
            check_prices(engine, &self.budget.clone().unwrap_or_default(), plan, None)?;
        }
        check_targets(engine, &plan, &inputs, &like.run.place).await?;

        let eval = Eval {
            id: random_id(),
            flow: like.run.flow.clone(),
            table: self.table.clone(),
            grading,
            cases: self.cases.len(),
            repeat,
            variants: variations.into_iter().map(|variation| variation.shown).collect(),
            isolated: plans[0].unit(Plan::ROOT).flow.isolate.is_on(),
            created_at: like.run.created_at,
        };
        let key = self.key.clone().map(|key| batches::start_key(key, &eval.flow, self.asked())).transpose()?;
        let budget = self.budget.clone().unwrap_or_default();
        let batch = Batch { id: eval.id.clone(), size: eval.trials(), budget, ..Batch::default() };
        if let Some(earlier) = batches::open(engine, &batch, key.as_ref()).await? {
            return Ok(earlier);
        }
        let rows: Vec<usize> = self.cases.iter().map(|case| case.row).collect();
        engine.store.with(|store| store.put_eval(&eval.id, &eval, &rows))?;
        launch(engine, self.trials(engine, &eval, &like, &plans, &inputs), WaitsFor::AllLimits).await
    }
}

impl StartEval {
    fn check_size(&self, repeat: usize, variants: usize) -> Result<(), Fault> {
        let cases = self.cases.len();
        if cases == 0 {
            Err(refusal(words!(evals.no_cases, table = self.table)))
        } else if !(1..=MOST_REPEATS).contains(&repeat) {
            Err(refusal(words!(evals.repeat_count, limit = MOST_REPEATS)))
        } else if cases * variants * repeat > MOST_TRIALS {
            Err(refusal(words!(evals.too_many_runs, cases, variants, repeat, limit = MOST_TRIALS)))
        } else {
            Ok(())
        }
    }

    /// For each case, and in it for each variant.
    fn inputs(&self, plan: &Plan, variations: &[Variation]) -> Result<Vec<Value>, Fault> {
        let wanted = Inputs::of(plan, &[])?;
        let flow = &plan.unit(Plan::ROOT).flow;
        let check = |case: &EvalCase, variation: &Variation| {
            if let Some(key) = variation.inputs.keys().find(|key| case.inputs.contains_key(*key)) {
                return Err(refusal(words!(evals.given_and_varied, key)));
            }
            let input = Json::Object(wanted.check_new(flow, given(case, variation))?);
            limits::check_value(|| words!(values.input), &input).map(|()| Value::from(input))
        };
        let mut inputs = Vec::new();
        for case in &self.cases {
            for variation in variations {
                inputs.push(
                    check(case, variation).map_err(|fault| fault.within(format!("{}:{}", self.table, case.row)))?,
                );
            }
        }
        Ok(inputs)
    }

    /// The judge's model is named now, or the judge would inherit the model of the variant that it judges.
    async fn settled_grading(&self, engine: &Engine) -> Result<Grading, Fault> {
        let mut grading = self.grading.clone();
        if let Some(model) = &grading.judge_model {
            grading.judge_model = Some(Route::parse(model, None)?.name());
        } else if grading.judge.is_some() {
            grading.judge_model = engine.dsh.ask(GetDefaults { cwd: self.cwd.clone() }).await?.model;
        }
        Ok(grading)
    }

    /// One for each variant. Those with the same model share theirs.
    fn plans(&self, plan: &Plan, variations: &[Variation], grading: &Grading) -> Result<Vec<Arc<Plan>>, Fault> {
        let of_cases = self.cases.iter().flat_map(|case| case.inputs.keys());
        let columns: BTreeSet<&String> = of_cases.chain(variations[0].inputs.keys()).collect();
        let harness = Harness::new(grading, &plan.unit(Plan::ROOT).flow, columns)?;
        let mut by_model = HashMap::new();
        let plan_of = |variation: &Variation| {
            let make = || Arc::new(harness.around(variation.applied_to(plan)));
            by_model.entry(variation.model.clone()).or_insert_with(make).clone()
        };
        Ok(variations.iter().map(plan_of).collect())
    }

    /// An ordinary run of the first case, checked as any is. The trials have its place and its rights.
    async fn first_run(&self, engine: &Engine, variation: &Variation) -> Result<RunRecord, Fault> {
        let start = StartRuns {
            target: self.target.clone(),
            inputs: vec![given(&self.cases[0], variation)],
            origin: self.origin,
            cwd: self.cwd.clone(),
            now: self.now,
            local: self.local,
            ..StartRuns::default()
        };
        Ok(prepare(engine, start).await?.remove(0))
    }

    /// What a later start with the same key must ask for too.
    fn asked(&self) -> Vec<Map> {
        let asked = json!([self.cases, self.grading, self.vary, self.repeat]);
        vec![Map::from_iter([("eval".to_owned(), asked)])]
    }

    fn trials(
        &self,
        engine: &Engine,
        eval: &Eval,
        like: &RunRecord,
        plans: &[Arc<Plan>],
        inputs: &[Value],
    ) -> Vec<StoredRun> {
        let mut trials = Vec::new();
        for (case, inputs) in inputs.chunks(plans.len()).enumerate() {
            for repeat in 0..eval.repeat {
                for (variant, (plan, input)) in plans.iter().zip(inputs).enumerate() {
                    let mut run = like.run.clone();
                    run.id = eval.run_id(eval.trial(case, repeat, variant));
                    run.place.dir = engine.history.scratch_folder(&run.id);
                    run.batch = Some(eval.id.clone());
                    // The flow's own budget holds for its sub-run, and so leaves the judge out.
                    run.budget = Budget::default();
                    // A repeat that reused an earlier repeat's answer would measure nothing.
                    let sample = (repeat > 0).then(|| repeat.to_string());
                    run.caching =
                        Some(Caching { off: self.no_cache == Some(true), models: true, sample, handed_down: None });
                    trials.push(RunRecord { run, plan: plan.clone(), input: input.clone(), ..like.clone() }.into());
                }
            }
        }
        trials
    }
}

fn given(case: &EvalCase, variation: &Variation) -> Map {
    case.inputs.clone().into_iter().chain(variation.inputs.clone()).collect()
}
